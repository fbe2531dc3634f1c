---
# The remedies that no test applies as printed, under the reason. The rest are named in tests by @pytest.mark.applies.
It holds no command or setting, but says in words which hosts go in which group:
  inventory: [all_left_out, no_masters, no_etcd, old_and_new, new_master_in_etcd, new_master_in_new_etcd,
              new_node_in_new_etcd, new_master_not_in_new_nodes, new_masters_in_node_run, mixed_versions,
              embedded_etcd, several_nfs_hosts, etcd_run_skips_host]
  playbook_needs: [no_login]
  etcd_health: [not_a_member, not_in_inventory, already_a_member]
  node_identity: [existing_host, substring_of_node]
It needs a kubelet, an operator or another controller, and the lab runs none:
  control_plane: [pod_missing, pod_not_ready, node_silent]
  csr_backlog: [not_issued]
  cluster_health: [upgrade_in_progress, no_host_subnets, operator_unavailable, operator_degraded, pool_not_rendered,
                   node_not_synced, sync_unavailable, api_service_unavailable, approver_down]
  heketi_secret: [stale_deployment_key, deployment_without_key, pod_not_ready, secret_missing, secret_empty,
                  secret_mismatch]
  master_ca: [bootstrap_kubeconfig_missing]
  machine_set: [controllers_down, paused, no_provisioning, ironic_down, approver_down, provider_unreachable,
                windows_operator_down, control_plane_set_degraded]
  etcd_ca: [signing_fails]
  known_issues: [affected]
  image_pull: [blocked, bad_config]
It needs Nova, Glance or NMState, which the lab lacks or stands in for:
  machine_set: [ambiguous_in_cloud, over_quota]
  nodes_config: [bad_network_config]
It needs systemd, a reboot or another machine, and a lab host is a set of namespaces:
  node_identity: [invalid_name, localhost, duplicate_name, name_override]
  node_requirements: [os_unsupported, architecture_mismatch, fips_mismatch, network_manager_inactive, kernel_too_old,
                      swap_unit]
It is one of openshift-ansible's playbooks that redeploy a CA, and those restart a real cluster:
  etcd_ca: [foreign_ca, not_trusted, expired]
  master_ca: [expired]
It holds no command or setting, but says which of the site's own parts to look at or restore:
  cluster_health: [gluster_device_missing, gluster_device_in_use]
  etcd_ca: [key_mismatch, not_yet_valid]
  etcd_health: [no_leader, quorum_at_risk]
  master_ca: [file_unusable, key_mismatch]
  node_identity: [master_cannot_resolve, master_resolves_elsewhere]
  node_requirements: [mtu_too_small]
  api_endpoint: [certificate_out_of_date, certificate_wrong_name, certificate_untrusted, no_dns, refused, no_route,
                 tls_failed, no_reply]
  mcs_endpoint: [certificate_out_of_date, certificate_wrong_name, certificate_untrusted, bad_status, refused, no_route,
                 tls_failed, no_reply]
  security_group: [blocked_no_backend]
  machine_set: [no_addresses]
It holds no command or setting, but says in words what the file lacks, or to add the hosts another way:
  nodes_config: [not_yaml, no_hosts, release_too_old, unsupported_platform, taken, wrong_type, no_interface, repeated,
                 bad_hostname, bad_device_hint, other_architecture]
  machine_set: [other_architecture]
It concerns the site's own registries, repositories or subscriptions, and says in words what they lack:
  image_pull: [unreachable, not_mirrored]
  packages: [repository_refused, missing, wrong_release, crio_too_old, conflict]
It is the site's own text:
  site_rules: [no_match, not_met, present]
