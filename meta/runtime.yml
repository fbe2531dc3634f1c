---
requires_ansible: ">=2.9.27"
action_groups:
  cluster:
    - api_endpoint
    - cluster_health
    - control_plane
    - csr_backlog
    - heketi_secret
    - mcs_endpoint
    - node_identity
    - node_requirements
