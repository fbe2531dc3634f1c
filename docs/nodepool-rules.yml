---
# Site rules that check a NodePool on its management cluster. docs/hosted-clusters.md says how to run them.
# A rule with `absent` passes if the condition is missing, because older operators do not set every condition.
preflight_rules:
  - &pool
    kind: nodepools.hypershift.openshift.io
    namespace: "{{ hosted_namespace }}"
    name: "{{ node_pool }}"
  - &cluster
    kind: hostedclusters.hypershift.openshift.io
    namespace: "{{ hosted_namespace }}"
    name: "{{ hosted_cluster }}"
  - {<<: *pool, field: spec.clusterName, equals: "{{ hosted_cluster }}"}
  - {<<: *pool, condition: ValidReleaseImage}
  - {<<: *cluster, condition: Available}
  - {<<: *pool, absent: true, condition: ValidPlatformImage=False}
  - {<<: *pool, absent: true, condition: ValidMachineConfig=False}
  - {<<: *pool, absent: true, condition: ValidTuningConfig=False}
  - {<<: *pool, absent: true, condition: ValidPlatformConfig=False}
  - {<<: *pool, absent: true, condition: ValidMachineTemplate=False}
  - {<<: *pool, absent: true, condition: ValidGeneratedPayload=False}
  - {<<: *pool, absent: true, condition: ValidArchPlatform=False}
  - {<<: *pool, absent: true, condition: AWSSecurityGroupAvailable=False}
  - {<<: *pool, absent: true, condition: ReconciliationActive=False}
  - {<<: *pool, absent: true, condition: IgnitionEndpointAvailable=False}
  - {<<: *pool, absent: true, condition: UpdateManagementEnabled=False}
  - {<<: *cluster, absent: true, condition: IgnitionEndpointAvailable=False}
  - {<<: *cluster, absent: true, condition: PlatformCredentialsFound=False}
  - {<<: *cluster, absent: true, condition: ValidAWSIdentityProvider=False}
  - {<<: *pool, absent: true, condition: SupportedVersionSkew=False, severity: warn}
  - {<<: *pool, absent: true, condition: AllMachinesReady=False, severity: warn}
  - {<<: *pool, absent: true, condition: AllNodesHealthy=False, severity: warn}
  - {<<: *pool, absent: true, condition: UpdatingVersion=True, severity: warn}
  - {<<: *pool, absent: true, condition: UpdatingConfig=True, severity: warn}
  - {<<: *pool, absent: true, condition: UpdatingPlatformMachineTemplate=True, severity: warn}
  - {<<: *pool, absent: true, condition: ClusterNetworkCIDRConflict=True, severity: warn}
  - {<<: *cluster, absent: true, condition: Degraded=True, severity: warn}
