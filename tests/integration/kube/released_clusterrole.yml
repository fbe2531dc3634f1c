---
# All that the gate reads, for every check and every kind of scale-up. docs/cluster-access.md says how to bind it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scaleup-preflight
rules:
  # Every cluster
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]

  # OpenShift 4
  - apiGroups: [config.openshift.io]
    resources: [clusterversions]
    resourceNames: [version]
    verbs: [get]
  - apiGroups: [config.openshift.io]
    resources: [infrastructures, networks]
    resourceNames: [cluster]
    verbs: [get]
  - apiGroups: [config.openshift.io]
    resources: [clusteroperators]
    verbs: [list]
  - apiGroups: [machine.openshift.io]
    resources: [machines]
    verbs: [list]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    verbs: [get]

  # OpenShift 4, RHEL workers: the FIPS setting. A rendered config also holds the pull secret.
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigs]
    verbs: [get]

  # OpenShift 4, machines. For a custom pool, add POOL-user-data and POOL-user-data-managed.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [machine-config-server-ca, root-ca]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [worker-user-data, worker-user-data-managed]
    verbs: [get]

  # OpenShift 3. Add the names of your own node groups.
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [sync]
    verbs: [get]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [node-config-master, node-config-infra, node-config-compute]
    verbs: [get]

  # OpenShift 3 with gluster. The names follow openshift_storage_glusterfs_name and ..._registry_name.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [heketi-storage-admin-secret, heketi-registry-admin-secret]
    verbs: [get]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    resourceNames: [heketi-storage, heketi-registry, deploy-heketi-storage, deploy-heketi-registry]
    verbs: [get]
