---
# The remedies that no test applies as printed, under the reason. The rest are named in tests by @pytest.mark.applies.
It says in words how to change the inventory. The check's own tests hold the inventory before and after:
  inventory: [all_left_out, no_masters, no_etcd, old_and_new, new_master_in_etcd, new_master_in_new_etcd,
              new_node_in_new_etcd, new_master_not_in_new_nodes, new_masters_in_node_run, mixed_versions,
              embedded_etcd, several_nfs_hosts, etcd_run_not_alone, etcd_run_skips_host, variable_refused,
              variable_removed, variable_unset, unknown_node_group]
  playbook_needs: [no_login]
  etcd_health: [not_a_member, not_in_inventory]
  etcd_ca: [ca_host_not_a_member]
  node_identity: [existing_host, substring_of_node]
  mcs_endpoint: [no_port]
  security_group: [no_port]
  heketi_secret: [no_url]
It needs a kubelet, an operator or another controller, and the lab runs none:
  control_plane: [pod_missing, pod_not_ready, node_silent]
  csr_backlog: [not_issued]
  cluster_health: [upgrade_in_progress, no_host_subnets, operator_unavailable, operator_degraded, pool_not_rendered,
                   node_not_synced, sync_unavailable, api_service_unavailable]
  heketi_secret: [stale_deployment_key, deployment_without_key, pod_missing, pod_not_ready, secret_missing,
                  secret_empty, secret_mismatch]
  master_ca: [bootstrap_kubeconfig_missing]
It needs systemd, a reboot or another machine, and a lab host is a set of namespaces:
  node_identity: [invalid_name, localhost, duplicate_name, name_override]
  node_requirements: [os_unsupported, architecture_mismatch, fips_mismatch, network_manager_inactive, kernel_too_old,
                      swap_unit]
It is one of openshift-ansible's playbooks that redeploy a CA, and those restart a real cluster:
  etcd_ca: [foreign_ca, not_trusted, expired]
  master_ca: [expired]
It holds no command or setting, but says which of the site's own parts to look at or restore:
  cluster_health: [gluster_device_missing, gluster_device_in_use]
  etcd_ca: [key_mismatch, not_yet_valid, stale_certificate]
  etcd_health: [no_leader, quorum_at_risk]
  master_ca: [file_unusable, key_mismatch, stale_certificate]
  node_identity: [master_cannot_resolve, master_resolves_elsewhere]
  node_requirements: [mtu_too_small]
  api_endpoint: [certificate_out_of_date, certificate_wrong_name, certificate_untrusted, no_dns, refused, no_route,
                 tls_failed, no_reply]
  mcs_endpoint: [certificate_out_of_date, certificate_wrong_name, certificate_untrusted, bad_status, refused, no_route,
                 tls_failed, no_reply]
  security_group: [blocked_no_backend]
It says in words what to change in a MachineSet, a file or a cloud. The check's own tests hold it before and after:
  cluster_health: [set_missing, secret_missing]
  machine_set: [controllers_down, paused, selector_mismatch, other_cluster, no_user_data, set_missing, secret_missing,
                no_provisioning, too_few_hosts, bad_host_selector, not_in_cloud, ambiguous_in_cloud, cloud_conflict,
                no_addresses, over_quota]
  boot_config: [pool_missing, spec_unreadable, set_missing, secret_missing]
  nodes_config: [not_yaml, no_hosts, release_too_old, unsupported_platform, no_iso, no_ssh_key, taken, wrong_type,
                 no_interface, bad_mac, repeated, bad_role, bad_hostname, bad_device_hint, bad_network_config,
                 no_default_route, no_resolver]
It concerns the site's own registries, repositories or subscriptions, and says in words what they lack:
  image_pull: [unreachable, not_mirrored]
  packages: [repository_unreachable, repository_refused, missing, wrong_release, crio_too_old, conflict]
It is the site's own text:
  site_rules: [no_match, not_met, present]
