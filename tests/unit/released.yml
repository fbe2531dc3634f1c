---
# Names that users may rely on. Add to this file; never take anything out.
variables: [preflight_scaleup, preflight_kubeconfig, preflight_only, preflight_skip, preflight_waive,
  preflight_strict, preflight_timeout, preflight_report_dir, preflight_openshift_ansible_version,
  preflight_max_pending, preflight_cloud_provider, preflight_cloud, preflight_cloud_profile, preflight_cloud_region,
  preflight_cloud_network, preflight_cloud_target, preflight_machine_addresses, preflight_machine_groups,
  preflight_machine_count, preflight_require, preflight_must_gather, preflight_rules, preflight_thorough,
  preflight_packages_timeout, preflight_machine_set, preflight_ignition_file, preflight_nodes_config,
  preflight_machine_pool, preflight_boot_image_version, preflight_probe_host]
checks:
  inventory:
    options: [scaleup, openshift_ansible_version]
    codes: [not_tested, ok, nothing_to_add, all_left_out, not_in_osev3, no_masters, no_etcd, old_and_new,
      new_master_in_etcd, new_master_in_new_etcd, new_node_in_new_etcd, new_master_not_in_new_nodes,
      new_masters_in_node_run, mixed_versions, two_runs, skipped, bad_input, missing_library, crashed, embedded_etcd,
      several_nfs_hosts, etcd_run_not_alone, etcd_run_skips_host, variable_refused, variable_removed, variable_unset,
      unknown_node_group]
  playbook_needs:
    options: [openshift_ansible_version, kubeconfig, context, timeout, host, api_key, ca_cert, client_cert,
      client_key, validate_certs, proxy, no_proxy, must_gather]
    codes: [not_tested, ok, no_login, program_missing, ansible_too_old, ansible_too_new, python_too_old,
      kubeconfig_unusable, kubeconfig_path_splits]
  control_plane:
    options: [etcd_hosts, kubeconfig, context, host, api_key, ca_cert, client_cert, client_key, validate_certs, proxy,
      no_proxy, timeout, must_gather]
    codes: [not_tested, ok, pod_missing, pod_not_ready, node_not_ready, node_silent, unknown_layout, skipped,
      bad_input, missing_library, crashed, kubeconfig_missing, kubeconfig_invalid, exec_plugin_failed,
      client_certificate_expired, api_unauthorized, api_forbidden, api_untrusted, api_unreachable, api_timeout,
      api_throttled, api_error, api_bad_reply, malformed_object, host_unreachable, become_failed, no_python,
      probe_failed, not_probed, permission_denied]
  csr_backlog:
    options: [max_pending, new_hosts, new_machines, kubeconfig, context, host, api_key, ca_cert, client_cert,
      client_key, validate_certs, proxy, no_proxy, timeout, must_gather]
    codes: [not_tested, ok, too_many_pending, stale, not_issued, new_host_pending, slow_api, approver_cut_off,
      skipped, bad_input, missing_library, crashed, kubeconfig_missing, kubeconfig_invalid, exec_plugin_failed,
      client_certificate_expired, api_unauthorized, api_forbidden, api_untrusted, api_unreachable, api_timeout,
      api_throttled, api_error, api_bad_reply, malformed_object, host_unreachable, become_failed, no_python,
      probe_failed, not_probed, permission_denied]
  cluster_health:
    options: [openshift_ansible_version, scaleup, pool, new_nodes, kubeconfig, context, host, api_key, ca_cert,
      client_cert, client_key, validate_certs, proxy, no_proxy, timeout, must_gather]
    codes: [not_tested, ok, wrong_cluster, upgrade_in_progress, install_unfinished, rhel_workers_removed,
      operator_unavailable, operator_degraded, operator_progressing, pool_missing, pool_not_rendered, pool_unsettled,
      no_host_subnets, config_server_ca_expired, config_server_ca_expiring, user_data_untrusting, user_data_unchecked,
      inventory_of_other_release,
      node_not_synced, sync_unavailable, api_service_unavailable, gluster_pods, gluster_devices_unset,
      gluster_device_missing, gluster_device_unread, gluster_device_in_use, skipped, bad_input, missing_library,
      crashed, kubeconfig_missing, kubeconfig_invalid, exec_plugin_failed, client_certificate_expired,
      api_unauthorized, api_forbidden, api_untrusted, api_unreachable, api_timeout, api_throttled, api_error,
      api_bad_reply, malformed_object, host_unreachable, become_failed, no_python, probe_failed, not_probed,
      permission_denied, set_missing, secret_missing]
  machine_set:
    options: [name, count, boot_image_version, provider, cloud, profile, region, kubeconfig, context, host, api_key,
      ca_cert, client_cert, client_key, validate_certs, proxy, no_proxy, must_gather, timeout]
    codes: [ok, controllers_down, paused, selector_mismatch, other_cluster, no_user_data, old_boot_image, set_missing,
      secret_missing, machine_failed, old_failure, machine_stuck, no_provisioning, too_few_hosts, bad_host_selector,
      not_in_cloud, ambiguous_in_cloud, group_dropped, cloud_conflict, no_addresses, over_quota, unusable_settings,
      login_failed, forbidden, timeout, cloud_error, incomplete_spec, approver_disabled, ironic_down]
  boot_config:
    options: [machine_set, ignition_file, node_image, pool, boot_image_version, kubeconfig, context, host, api_key,
      ca_cert, client_cert, client_key, validate_certs, proxy, no_proxy, must_gather, timeout]
    codes: [ok, not_ignition, no_source, full_config, wrong_address, wrong_path, pool_missing, other_pool,
      file_untrusting, spec_unreadable, no_managed_secret, user_data_untrusting, config_server_ca_expired,
      config_server_ca_expiring, set_missing, secret_missing]
  nodes_config:
    options: [path, kubeconfig, context, host, api_key, ca_cert, client_cert, client_key, validate_certs, proxy,
      no_proxy, must_gather, timeout]
    codes: [ok, not_yaml, other_file_name, replaced_key, ignored_document, no_hosts, release_too_old,
      unsupported_platform, no_iso, no_ssh_key, bad_ssh_key, taken, wrong_type, ignored_key, unquoted_number,
      no_interface, bad_mac, repeated, bad_role, bad_hostname, bad_device_hint, bad_network_config, mac_disagrees,
      no_default_route, no_resolver, no_hostname]
  heketi_secret:
    options: [openshift_ansible_version, name, namespace, admin_key, url, kubeconfig, context, host, api_key, ca_cert,
      client_cert, client_key, validate_certs, proxy, no_proxy, timeout, must_gather]
    codes: [not_tested, ok, wrong_key, no_key, stale_deployment_key, deployment_without_key, key_unknown, pod_missing,
      pod_not_ready, secret_missing, secret_empty, secret_mismatch, clock_skew, unreachable, unexpected_reply, no_url,
      skipped, bad_input, missing_library, crashed, kubeconfig_missing, kubeconfig_invalid, exec_plugin_failed,
      client_certificate_expired, api_unauthorized, api_forbidden, api_untrusted, api_unreachable, api_timeout,
      api_throttled, api_error, api_bad_reply, malformed_object, host_unreachable, become_failed, no_python,
      probe_failed, not_probed, permission_denied]
  etcd_ca:
    options: [openshift_ansible_version, ca_dir, conf_dir, timeout]
    codes: [not_tested, file_too_large, ok, wrong_host, missing, foreign_ca, not_trusted, ca_host_not_a_member,
      file_missing, file_unusable, key_mismatch, serial_in_use, paths_elsewhere, expired, not_yet_valid, expiring,
      unverified, permission_denied, stale_certificate, skipped, bad_input, missing_library, crashed,
      host_unreachable, become_failed, no_python, probe_failed, not_probed]
  etcd_health:
    options: [conf_dir, url, members, adding, timeout]
    codes: [not_tested, ok, no_answer, no_leader, member_unhealthy, member_unstarted, quorum_at_risk, single_member,
      already_a_member,
      not_a_member, not_in_inventory, permission_denied, skipped, bad_input, missing_library, crashed,
      host_unreachable, become_failed, no_python, probe_failed, not_probed]
  master_ca:
    options: [config_dir, scaleup, timeout]
    codes: [not_tested, file_too_large, ok, wrong_host, file_missing, file_unusable, key_mismatch,
      bootstrap_kubeconfig_missing, expired, expiring, permission_denied, stale_certificate, skipped, bad_input,
      missing_library, crashed, host_unreachable, become_failed, no_python, probe_failed, not_probed,
      ca_host_not_first, several_certificates]
  node_identity:
    options: [openshift_ansible_version, kubeconfig, context, host, api_key, ca_cert, client_cert, client_key,
      validate_certs, proxy, no_proxy, timeout, must_gather]
    codes: [not_tested, ok, invalid_name, localhost, duplicate_name, existing_host, name_override, already_a_node,
      substring_of_node, master_cannot_resolve, master_resolves_elsewhere, not_in_no_proxy, leftovers,
      permission_denied, skipped, bad_input, missing_library, crashed, kubeconfig_missing, kubeconfig_invalid,
      exec_plugin_failed, client_certificate_expired, api_unauthorized, api_forbidden, api_untrusted, api_unreachable,
      api_timeout, api_throttled, api_error, api_bad_reply, malformed_object, host_unreachable, become_failed,
      no_python, probe_failed, not_probed, only_in_hosts_file, oc_through_proxy]
  node_requirements:
    options: [openshift_ansible_version, kubeconfig, context, host, api_key, ca_cert, client_cert, client_key,
      validate_certs, proxy, no_proxy, release, role, timeout, must_gather]
    codes: [not_tested, ok, os_unsupported, architecture_mismatch, fips_mismatch, not_root, low_memory, low_disk,
      disabled, network_manager_inactive, unmeasured, selinux, mtu_too_small, skipped, bad_input, missing_library,
      crashed, kubeconfig_missing, kubeconfig_invalid, exec_plugin_failed, client_certificate_expired,
      api_unauthorized, api_forbidden, api_untrusted, api_unreachable, api_timeout, api_throttled, api_error,
      api_bad_reply, malformed_object, host_unreachable, become_failed, no_python, probe_failed, not_probed,
      permission_denied, interface_unmanaged, kernel_too_old, swap_unit, firewalld_enabled]
  api_endpoint:
    options: [kubeconfig, context, host, api_key, ca_cert, client_cert, client_key, validate_certs, proxy, no_proxy,
      url, timeout, must_gather]
    codes: [not_tested, ok, no_ca, certificate_out_of_date, certificate_wrong_name, certificate_untrusted,
      certificate_unverified, server_error, clock_skew, no_dns, dns_timeout, timeout, refused, no_route, tls_failed,
      no_reply, skipped, bad_input, missing_library, crashed, kubeconfig_missing, kubeconfig_invalid,
      exec_plugin_failed, client_certificate_expired, api_unauthorized, api_forbidden, api_untrusted, api_unreachable,
      api_timeout, api_throttled, api_error, api_bad_reply, malformed_object, host_unreachable, become_failed,
      no_python, probe_failed, not_probed, permission_denied, probe_host_is_node]
  mcs_endpoint:
    options: [openshift_ansible_version, kubeconfig, context, host, api_key, ca_cert, client_cert, client_key,
      validate_certs, proxy, no_proxy, url, timeout, must_gather]
    codes: [not_tested, ok, wrong_cluster, playbook_has_no_kubeconfig, no_port, not_api_int, unknown_pool, bad_status,
      bad_certificate, no_dns, dns_timeout, timeout, refused, no_route, tls_failed, no_reply, proxy_failed, skipped,
      bad_input, missing_library, crashed, kubeconfig_missing, kubeconfig_invalid, exec_plugin_failed,
      client_certificate_expired, api_unauthorized, api_forbidden, api_untrusted, api_unreachable, api_timeout,
      api_throttled, api_error, api_bad_reply, malformed_object, host_unreachable, become_failed, no_python,
      probe_failed, not_probed, permission_denied, no_reverse_name, certificate_out_of_date, certificate_wrong_name,
      certificate_untrusted, certificate_unverified, probe_host_is_node]
  security_group:
    options: [provider, sources, target, port, protocol, cloud, profile, region, network, machine_groups, timeout]
    codes: [not_tested, admitted, blocked, blocked_after_nat, blocked_no_backend, partly_blocked, disagrees,
      dropped_elsewhere, open_to_everyone, needs_group, unknown_address, ambiguous_address, unreadable_rules,
      unknown_path, unresolved_name, unusable_settings, login_failed, forbidden, timeout, cloud_error, no_address,
      no_masters, skipped, bad_input, missing_library, crashed, kubeconfig_missing, kubeconfig_invalid,
      exec_plugin_failed, client_certificate_expired, api_unauthorized, api_forbidden, api_untrusted, api_unreachable,
      api_timeout, api_throttled, api_error, api_bad_reply, malformed_object, host_unreachable, become_failed,
      no_python, probe_failed, not_probed, permission_denied, wrong_cluster, no_port]
  image_pull:
    options: [thorough, openshift_ansible_version, timeout, kubeconfig, context, host, api_key, ca_cert, client_cert,
      client_key, validate_certs, proxy, no_proxy, must_gather]
    codes: [not_tested, ok, unreachable, untrusted, refused, not_mirrored, no_answer, bad_pull_secret,
      probe_host_is_node]
  packages:
    options: [release, time_limit, openshift_ansible_version, timeout, kubeconfig, context, host, api_key, ca_cert,
      client_cert, client_key, validate_certs, proxy, no_proxy, must_gather]
    codes: [not_tested, ok, repository_unreachable, repository_refused, missing, wrong_release, crio_too_old,
      later_release, conflict, timeout, query_failed]
  site_rules:
    options: [rules, must_gather, timeout, kubeconfig, context, host, api_key, ca_cert, client_cert, client_key,
      validate_certs, proxy, no_proxy]
    codes: [not_tested, ok, no_match, not_met, present, unknown_kind, capture_unreadable]
