---
# A released ClusterRole. Users have bound it, so the gate must keep working with it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scaleup-preflight
rules:
  # cluster_health, machine_set, boot_config, nodes_config, node_requirements, mcs_endpoint, image_pull
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
    resourceNames:
      - coreos-bootimages
      - machine-approver-config
      - machine-config-server-ca
      - node-config-compute
      - node-config-infra
      - node-config-master
      - root-ca
      - user-ca-bundle
  # playbook_needs, control_plane, csr_backlog, cluster_health, machine_set, boot_config, nodes_config, heketi_secret,
  # node_identity, node_requirements, api_endpoint, mcs_endpoint, security_group, image_pull, packages
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # control_plane, cluster_health, heketi_secret
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # cluster_health, machine_set, boot_config, heketi_secret, mcs_endpoint, security_group
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
    resourceNames:
      - heketi-registry-admin-secret
      - heketi-storage-admin-secret
      - worker-user-data
      - worker-user-data-managed
  # cluster_health
  - apiGroups: ["apiregistration.k8s.io"]
    resources: [apiservices]
    verbs: [list]
  # cluster_health
  - apiGroups: ["apps"]
    resources: [daemonsets]
    verbs: [get]
    resourceNames:
      - sync
  # machine_set
  - apiGroups: ["apps"]
    resources: [deployments]
    verbs: [get]
    resourceNames:
      - machine-api-controllers
      - metal3
  # heketi_secret
  - apiGroups: ["apps.openshift.io"]
    resources: [deploymentconfigs]
    verbs: [get]
    resourceNames:
      - deploy-heketi-registry
      - deploy-heketi-storage
      - heketi-registry
      - heketi-storage
  # csr_backlog
  - apiGroups: ["certificates.k8s.io"]
    resources: [certificatesigningrequests]
    verbs: [list]
  # control_plane, cluster_health
  - apiGroups: ["config.openshift.io"]
    resources: [clusteroperators]
    verbs: [list]
  # playbook_needs, control_plane, csr_backlog, cluster_health, machine_set, boot_config, nodes_config, heketi_secret,
  # node_identity, node_requirements, api_endpoint, mcs_endpoint, security_group, image_pull, packages
  - apiGroups: ["config.openshift.io"]
    resources: [clusterversions]
    verbs: [get]
    resourceNames:
      - version
  # image_pull
  - apiGroups: ["config.openshift.io"]
    resources: [imagedigestmirrorsets]
    verbs: [list]
  # image_pull
  - apiGroups: ["config.openshift.io"]
    resources: [images]
    verbs: [get]
    resourceNames:
      - cluster
  # control_plane, cluster_health, machine_set, boot_config, nodes_config, api_endpoint, mcs_endpoint, security_group
  - apiGroups: ["config.openshift.io"]
    resources: [infrastructures]
    verbs: [get]
    resourceNames:
      - cluster
  # cluster_health, nodes_config, node_requirements, security_group
  - apiGroups: ["config.openshift.io"]
    resources: [networks]
    verbs: [get]
    resourceNames:
      - cluster
  # image_pull
  - apiGroups: ["config.openshift.io"]
    resources: [proxies]
    verbs: [get]
    resourceNames:
      - cluster
  # control_plane
  - apiGroups: ["coordination.k8s.io"]
    resources: [leases]
    verbs: [get]
  # csr_backlog, machine_set
  - apiGroups: ["machine.openshift.io"]
    resources: [machines]
    verbs: [list]
  # cluster_health, machine_set, boot_config, mcs_endpoint, security_group
  - apiGroups: ["machine.openshift.io"]
    resources: [machinesets]
    verbs: [list]
  # image_pull
  - apiGroups: ["machineconfiguration.openshift.io"]
    resources: [controllerconfigs]
    verbs: [get]
    resourceNames:
      - machine-config-controller
  # cluster_health, boot_config, node_requirements, mcs_endpoint, image_pull
  - apiGroups: ["machineconfiguration.openshift.io"]
    resources: [machineconfigpools]
    verbs: [get]
  # cluster_health, nodes_config, node_requirements, mcs_endpoint, image_pull
  - apiGroups: ["machineconfiguration.openshift.io"]
    resources: [machineconfigs]
    verbs: [get]
  # machine_set
  - apiGroups: ["metal3.io"]
    resources: [baremetalhosts]
    verbs: [list]
  # machine_set
  - apiGroups: ["metal3.io"]
    resources: [provisionings]
    verbs: [get]
    resourceNames:
      - provisioning-configuration
  # image_pull
  - apiGroups: ["operator.openshift.io"]
    resources: [imagecontentsourcepolicies]
    verbs: [list]
  # machine_set, boot_config
  - apiGroups: ["operator.openshift.io"]
    resources: [machineconfigurations]
    verbs: [get]
    resourceNames:
      - cluster
