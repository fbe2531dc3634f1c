---
# Names that users may rely on. Add to this file; never take anything out.
playbooks: [fleet, preflight, watch]
variables: [preflight_boot_image_version, preflight_cloud, preflight_cloud_network, preflight_cloud_profile,
  preflight_cloud_provider, preflight_cloud_region, preflight_cloud_target, preflight_ignition_file, preflight_interval,
  preflight_kubeconfig, preflight_machine_addresses, preflight_machine_count, preflight_machine_groups,
  preflight_machine_pool, preflight_machine_set, preflight_max_pending, preflight_must_gather, preflight_nodes,
  preflight_nodes_config, preflight_only, preflight_openshift_ansible_version, preflight_packages_timeout,
  preflight_probe_host, preflight_report_dir, preflight_require, preflight_rules, preflight_scaleup, preflight_skip,
  preflight_strict, preflight_thorough, preflight_timeout, preflight_wait, preflight_waive,
  preflight_overdue_after, preflight_replace, preflight_since, preflight_context, preflight_contexts]
waiver_keys: [check, code, expires, host, reason, rule]
rule_keys: [absent, at_least, at_most, condition, description, equals, field, kind, labels, name, namespace, remedy,
  severity]
report_fields: [cluster, cluster.api, cluster.captured, cluster.name, cluster.platform, cluster.topology,
  cluster.version, counts,
  duration_s, finding.blocks, finding.cause, finding.cluster_unread, finding.code, finding.evidence, finding.remedy,
  finding.status, finding.subject, finding.summary, finding.waiver, not_tested, notes, passed, policy, policy.only,
  policy.require, policy.skip, policy.strict, policy.timeout, policy.waivers, result.check, result.duration_s,
  result.findings, result.host, result.msg, result.status, results, scaleup, schema_version, scope, scope.hosts,
  scope.machine_set, scope.machines, scope.playbook_version, scope.playbooks, time, verdict, versions, waiver.check,
  waiver.code, waiver.expires, waiver.host, waiver.reason, waiver.rule, watch, watch.summary, scope.replaces,
  cluster.login, scope.machine_sets]
fleet_fields: [clusters, counts, duration_s, error, notes, schema_version, time, verdict, cluster.causes,
  cluster.cluster, cluster.duration_s, cluster.folder, cluster.machine_sets, cluster.name, cluster.not_tested,
  cluster.notes, cluster.result, cluster.scaleup, cluster.unread, cluster.left_out,
  cause.blocks, cause.codes, cause.remedies,
  cause.status, cause.subjects, cause.summary]
fleet_metrics: [preflight_cluster_finding, preflight_cluster_result, preflight_cluster_unread,
  preflight_cluster_untested_checks, preflight_fleet_duration_seconds, preflight_fleet_last_run_timestamp_seconds, preflight_fleet_passed]
cluster_options: [api_key, ca_cert, cert_file, client_cert, client_key, context, host, key_file, kubeconfig,
  must_gather, no_proxy, proxy, ssl_ca_cert, validate_certs, verify_ssl]
codes: [bad_input, become_failed, crashed, file_too_large, host_unreachable, missing_library, no_python, not_probed,
  not_tested, permission_denied, probe_failed, skipped]
cluster_codes: [api_bad_reply, api_error, api_forbidden, api_throttled, api_timeout, api_unauthorized, api_unreachable,
  api_untrusted, capture_unreadable, client_certificate_expired, exec_plugin_failed, kubeconfig_invalid,
  kubeconfig_missing, malformed_object]
# Every module also has the `codes` above, and the other lists that it `shares`.
checks:
  inventory:
    options: [openshift_ansible_version, scaleup]
    codes: [all_left_out, embedded_etcd, etcd_run_not_alone, etcd_run_skips_host, mixed_versions, new_master_in_etcd,
      new_master_in_new_etcd, new_master_not_in_new_nodes, new_masters_in_node_run, new_node_in_new_etcd, no_etcd,
      no_masters, not_in_osev3, nothing_to_add, ok, old_and_new, several_nfs_hosts, two_runs, unknown_node_group,
      variable_refused, variable_removed, variable_unset]
  playbook_needs:
    shares: [cluster_options, cluster_codes]
    options: [openshift_ansible_version, timeout]
    codes: [ansible_too_new, ansible_too_old, kubeconfig_path_splits, kubeconfig_unusable, no_login, ok,
      program_missing, python_too_old]
  control_plane:
    shares: [cluster_options, cluster_codes]
    options: [etcd_hosts, replace, scaleup, timeout]
    codes: [node_not_ready, node_silent, ok, pod_missing, pod_not_ready, unknown_layout]
  csr_backlog:
    shares: [cluster_options, cluster_codes]
    options: [max_pending, new_hosts, new_machines, timeout]
    codes: [approver_cut_off, new_host_pending, not_issued, ok, slow_api, stale, too_many_pending]
  cluster_health:
    shares: [cluster_options, cluster_codes]
    options: [new_nodes, openshift_ansible_version, pool, replace, scaleup, timeout]
    codes: [api_service_unavailable, approver_down, config_server_ca_expired, config_server_ca_expiring,
      gluster_device_in_use, gluster_device_missing, gluster_device_unread, gluster_devices_unset, gluster_pods,
      install_unfinished, inventory_of_other_release, no_host_subnets, node_not_synced, ok, operator_degraded,
      operator_progressing, operator_unavailable, pool_missing, pool_not_rendered, pool_unsettled, rhel_workers_removed,
      secret_missing, set_missing, sync_unavailable, upgrade_in_progress, user_data_unchecked, user_data_untrusting,
      wrong_cluster]
  machine_set:
    shares: [cluster_options, cluster_codes]
    options: [boot_image_version, cloud, count, name, profile, provider, region, replace, scaleup, timeout]
    codes: [ambiguous_in_cloud, approver_disabled, approver_down, bad_host_selector, cloud_conflict, cloud_error,
      control_plane_set_degraded, control_plane_set_inactive, controllers_down, machines_not_created,
      forbidden, group_dropped,
      incomplete_spec, ironic_down, login_failed, machine_failed, machine_stuck, no_addresses, no_provisioning,
      no_space, no_user_data, not_in_cloud, ok, old_boot_image, old_failure, other_architecture, other_cluster,
      over_quota, paused, provider_unreachable, scaled_back, secret_missing, selector_mismatch, set_missing,
      startup_timeout_short, timeout, too_few_hosts, unproven_spec, unusable_settings, windows_operator_down]
  boot_config:
    shares: [cluster_options, cluster_codes]
    options: [boot_image_version, ignition_file, machine_set, node_image, pool, replace, scaleup, timeout]
    codes: [config_server_ca_expired, config_server_ca_expiring, file_untrusting, full_config, ignored_key,
      no_managed_secret, no_source, not_ignition, ok, old_boot_image, other_pool, pool_missing, secret_missing,
      set_missing, spec_unreadable, user_data_untrusting, wrong_address, wrong_path]
  nodes_config:
    shares: [cluster_options, cluster_codes]
    options: [path, timeout]
    codes: [bad_device_hint, bad_hostname, bad_mac, bad_network_config, bad_role, bad_ssh_key, dns_not_answering,
      ignored_document, ignored_key, mac_disagrees, no_default_route, no_hostname, no_hosts, no_interface, no_iso,
      no_resolver, no_ssh_key, not_yaml, ok, other_architecture, other_file_name, release_too_old, repeated,
      replaced_key, taken, unquoted_number, unsupported_platform, wrong_type]
  heketi_secret:
    shares: [cluster_options, cluster_codes]
    options: [admin_key, name, namespace, openshift_ansible_version, timeout, url]
    codes: [clock_skew, deployment_without_key, key_unknown, no_key, no_url, ok, pod_missing, pod_not_ready,
      secret_empty, secret_mismatch, secret_missing, stale_deployment_key, unexpected_reply, unreachable, wrong_key]
  etcd_ca:
    shares: [cluster_options, cluster_codes]
    options: [ca_dir, conf_dir, openshift_ansible_version, scaleup, timeout]
    codes: [ca_host_not_a_member, expired, expiring, file_missing, file_unusable, foreign_ca, key_mismatch, missing,
      not_trusted, not_yet_valid, ok, paths_elsewhere, rotation_in_progress, serial_in_use, signing_fails,
      stale_certificate, unverified, wrong_host]
  etcd_health:
    shares: [cluster_options, cluster_codes]
    options: [adding, conf_dir, members, replace, scaleup, timeout, url]
    codes: [already_a_member, deletion_stuck, leftover, member_unhealthy, member_unstarted, no_answer, no_leader,
      not_a_member, not_in_inventory, ok, quorum_at_risk, quorum_guard, removal_needed, single_member, unsupported,
      will_not_add]
  master_ca:
    options: [config_dir, scaleup, timeout]
    codes: [bootstrap_kubeconfig_missing, ca_host_not_first, expired, expiring, file_missing, file_unusable,
      key_mismatch, ok, several_certificates, stale_certificate, wrong_host]
  node_identity:
    shares: [cluster_options, cluster_codes]
    options: [openshift_ansible_version, timeout]
    codes: [already_a_node, duplicate_name, existing_host, invalid_name, leftovers, localhost, master_cannot_resolve,
      master_resolves_elsewhere, name_override, not_in_no_proxy, oc_through_proxy, ok, only_in_hosts_file,
      substring_of_node]
  node_requirements:
    shares: [cluster_options, cluster_codes]
    options: [openshift_ansible_version, release, role, timeout]
    codes: [architecture_mismatch, disabled, fips_mismatch, firewalld_enabled, interface_unmanaged, kernel_too_old,
      low_disk, low_memory, mtu_too_small, network_manager_inactive, not_root, ok, os_unsupported, selinux, swap_unit,
      unmeasured]
  api_endpoint:
    shares: [cluster_options, cluster_codes]
    options: [timeout, url]
    codes: [certificate_out_of_date, certificate_untrusted, certificate_unverified, certificate_wrong_name, clock_skew,
      dns_timeout, no_ca, no_dns, no_reply, no_route, ok, probe_host_is_node, refused, server_error, timeout,
      tls_failed]
  mcs_endpoint:
    shares: [cluster_options, cluster_codes]
    options: [openshift_ansible_version, timeout, url]
    codes: [bad_certificate, bad_status, certificate_out_of_date, certificate_untrusted, certificate_unverified,
      certificate_wrong_name, dns_timeout, no_dns, no_port, no_reply, no_reverse_name, no_route, not_api_int, ok,
      playbook_has_no_kubeconfig, probe_host_is_node, proxy_failed, refused, timeout, tls_failed, unknown_pool,
      wrong_cluster]
  security_group:
    shares: [cluster_codes]
    options: [cloud, machine_groups, network, port, profile, protocol, provider, region, sources, target, timeout]
    codes: [admitted, ambiguous_address, blocked, blocked_after_nat, blocked_no_backend, cloud_error, disagrees,
      dropped_elsewhere, forbidden, login_failed, needs_group, no_address, no_masters, no_port, open_to_everyone,
      partly_blocked, timeout, unknown_address, unknown_path, unreadable_rules, unresolved_name, unusable_settings,
      wrong_cluster]
  image_pull:
    shares: [cluster_options, cluster_codes]
    options: [openshift_ansible_version, thorough, timeout]
    codes: [bad_config, bad_pull_secret, blocked, no_answer, not_mirrored, ok, probe_host_is_node, refused,
      unreachable, untrusted]
  packages:
    shares: [cluster_options, cluster_codes]
    options: [openshift_ansible_version, release, time_limit, timeout]
    codes: [conflict, crio_too_old, later_release, missing, ok, query_failed, repository_refused,
      repository_unreachable, timeout, wrong_release]
  site_rules:
    shares: [cluster_options, cluster_codes]
    options: [rules, timeout]
    codes: [no_match, not_met, ok, present, unknown_kind]
  join_status:
    shares: [cluster_options, cluster_codes]
    options: [count, interval, machine_set, nodes, nodes_config, overdue_after, replace, scaleup, since, timeout, wait]
    codes: [ambiguous_name, config_degraded, config_pending, etcd_pending, gate_finding, machine_failed,
      machine_pending, no_machine, no_request, not_issued, not_linked, not_ready, not_registered, ok,
      old_member_remains, request_pending, request_refused, request_suspect, request_unexpected, wrong_node]
  known_issues:
    shares: [cluster_options, cluster_codes]
    options: [boot_image_version, machine_set, scaleup, timeout]
    codes: [affected, ok]
