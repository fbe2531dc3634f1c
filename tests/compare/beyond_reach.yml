---
# The `fail` codes that no state plants, under the reason why the playbook cannot show them here.
It is about machines, which no playbook adds:
  machine_set: all
  boot_config: all
  nodes_config: all
  known_issues: all
  csr_backlog: [approver_cut_off]
  etcd_ca: [signing_fails]
  etcd_health: [will_not_add]
  cluster_health: [config_server_ca_expired, user_data_untrusting, set_missing, secret_missing, approver_down]
  mcs_endpoint: [certificate_out_of_date, certificate_wrong_name, certificate_untrusted]
The playbook does not look, and the harm comes from a pod, an operator or a real machine, which the lab lacks:
  control_plane: all
  csr_backlog: [not_issued]
  cluster_health: [no_host_subnets, operator_unavailable, operator_degraded]
  node_identity: [not_in_no_proxy]
  node_requirements: [swap_unit, mtu_too_small]
It would fail in a container or on a disk, and those are stand-ins:
  node_requirements: [architecture_mismatch]
  heketi_secret: [pod_not_ready]
  cluster_health: [gluster_device_missing, gluster_device_in_use]
It needs a cloud that filters packets. The states drop them with nftables instead:
  security_group: all
It blocks only another release's playbook, a migration or a single task:
  inventory: [embedded_etcd]
  cluster_health: [rhel_workers_removed]
  etcd_health: [not_in_inventory]
  heketi_secret: [secret_missing, secret_empty, secret_mismatch]
It is the site's own rule:
  site_rules: all
