---
# Checks every night whether each MachineSet of this cluster could grow. docs/in-cluster.md has the steps.
apiVersion: v1
kind: Namespace
metadata:
  name: preflight
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: preflight
  namespace: preflight
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: scaleup-preflight-cronjob
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: scaleup-preflight
subjects:
  - kind: ServiceAccount
    name: preflight
    namespace: preflight
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: preflight
  namespace: preflight
data:
  # The host's name is only a label. Its variables are the gate's, such as preflight_waive.
  inventory.yml: |
    clusters:
      hosts:
        this-cluster:
          preflight_timeout: 10
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: preflight
  namespace: preflight
spec:
  schedule: "17 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A blocked cluster fails the Job. Trying again would only repeat the verdict.
      backoffLimit: 0
      activeDeadlineSeconds: 900
      ttlSecondsAfterFinished: 86400
      template:
        spec:
          serviceAccountName: preflight
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: preflight
              image: IMAGE
              # These are arguments, so that the image's entry point still adds the pod's user to /etc/passwd.
              args: [ansible-playbook, scaleup.preflight.fleet, --inventory=/etc/preflight/inventory.yml, -v]
              env:
                - name: HOME
                  value: /tmp
              resources:
                requests:
                  cpu: 100m
                  memory: 256Mi
                limits:
                  memory: 1Gi
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: settings
                  mountPath: /etc/preflight
                  readOnly: true
                - name: tmp
                  mountPath: /tmp
          volumes:
            - name: settings
              configMap:
                name: preflight
            - name: tmp
              emptyDir: {}
