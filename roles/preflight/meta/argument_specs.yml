---
# The role has no defaults file, because a default would hide what the inventory sets for another play's hosts.
# Some types are `raw`, because the role's own parser gives better error messages.
argument_specs:
  gate:
    short_description: Run the checks that a scale-up needs, and stop the playbook if one of them blocks
    version_added: 1.0.0
    author: The scaleup.preflight maintainers
    description:
      - The role's default entry point runs this one. An unchanged openshift-ansible inventory needs none of these variables.
    options:
      preflight_scaleup:
        description: >-
          The kind of scale-up. The default, C(auto), detects it from the other variables and the inventory's groups.
          The kinds are C(node), C(master), C(etcd), C(etcd_migrate), C(worker) for 4.x RHEL hosts, C(machine) for 4.x
          machines that Ansible does not log in to, and C(control_plane) for a 4.x master. Everything for C(machine)
          also applies to C(control_plane).
        type: str
      preflight_replace:
        description: >-
          The 4.x control-plane node that is being replaced, by the name of its Node, its Machine or its etcd member.
          It implies C(preflight_scaleup=control_plane).
        type: str
      preflight_kubeconfig:
        description: >-
          The kubeconfig, as a path or a dictionary. By default C(openshift_node_kubeconfig_path) or
          C(openshift_kubeconfig_path), or on 3.x the first master's C(admin.kubeconfig). After those, the role tries
          C(K8S_AUTH_*), C(KUBECONFIG) and C(~/.kube/config). If there is none and the role runs in a pod, a scale-up of
          machines uses the pod's service account.
        type: raw
      preflight_context:
        description: >-
          The kubeconfig context to use. By default the current one. If it is set, the role ignores all C(K8S_AUTH_*)
          variables except C(K8S_AUTH_KUBECONFIG).
        type: str
      preflight_must_gather:
        description: >-
          A must-gather to check instead of a live cluster. Give the folder that C(oc adm must-gather) or C(oc adm
          inspect) wrote, or a C(.tar), C(.tar.gz) or C(.tar.xz) of it.
        type: str
      preflight_rules:
        description: >-
          Your site's own requirements, as a list of rules for C(site_rules).
        type: raw
      preflight_only:
        description: Run only these checks, given as a list or a comma-separated string.
        type: raw
      preflight_skip:
        description: Leave these checks out, given as a list or a comma-separated string.
        type: raw
      preflight_require:
        description: Checks that block if they could not be tested, given as a list or a comma-separated string.
        type: raw
      preflight_waive:
        description: >-
          A list of waivers, each with a C(check) or a C(code), a C(reason), and optionally C(host) and C(expires).
          A waived finding is shown but does not block.
        type: raw
      preflight_strict:
        description: Whether warnings block too. By default they do not.
        type: raw
      preflight_timeout:
        description: >-
          The timeout in seconds for each wait, such as a connection or a reply. By default 5.
        type: raw
      preflight_report_dir:
        description: A folder on the controller for C(preflight.json), C(preflight.xml) and C(preflight.html).
        type: str
      preflight_openshift_ansible_version:
        description: >-
          The version of openshift-ansible that will run, in quotes. By default the installed RPM's version, or else the
          newest version for the cluster's release.
        type: raw
      preflight_max_pending:
        description: >-
          The maximum number of pending CSRs. By default 100 more than the number of nodes or machines in the cluster.
        type: raw
      preflight_cloud_provider:
        description: >-
          The cloud that C(machine_set) queries, which is C(openstack), C(aws) or C(vsphere). The first two also enable
          C(security_group). If it is not set, no cloud API is contacted.
        type: str
      preflight_cloud:
        description: >-
          For OpenStack, an entry of C(clouds.yaml) by name or as a dictionary. For vCenter, a dictionary with
          C(hostname), C(username) and C(password). By default C(OS_*) or C(VMWARE_*) is used.
        type: raw
      preflight_cloud_profile:
        description: For AWS, the profile. By default boto3 looks in its usual places.
        type: str
      preflight_cloud_region:
        description: The cloud's region, if its own settings do not give it.
        type: str
      preflight_cloud_network:
        description: >-
          The Neutron network or the VPC. Set it if several networks use the same addresses.
        type: str
      preflight_cloud_target:
        description: For C(machine), the address of api-int as the machines will see it. By default the controller resolves it.
        type: str
      preflight_machine_addresses:
        description: >-
          For C(machine), the new machines' addresses or their subnet. C(security_group) needs this unless you name a
          MachineSet.
        type: raw
      preflight_machine_groups:
        description: >-
          For C(machine), the security groups that the new machines will have.
        type: raw
      preflight_machine_count:
        description: >-
          For C(machine), the number of machines to add. By default the number of hosts in C(preflight_nodes_config) or
          C(preflight_machine_addresses), or else 1.
        type: raw
      preflight_thorough:
        description: >-
          Whether to run the slower tests too. They fetch image manifests with the pull secret, and query each new
          host's package manager.
        type: raw
      preflight_packages_timeout:
        description: Seconds that a host's package manager may take, with C(preflight_thorough). By default 300.
        type: raw
      preflight_machine_set:
        description: The MachineSet that is about to be scaled up. It implies C(preflight_scaleup=machine).
        type: str
      preflight_ignition_file:
        description: >-
          The pointer Ignition config that new hosts will boot, such as C(worker.ign). It implies
          C(preflight_scaleup=machine).
        type: str
      preflight_nodes_config:
        description: The C(nodes-config.yaml) for C(oc adm node-image create), or its folder. It implies C(preflight_scaleup=machine).
        type: str
      preflight_machine_pool:
        description: >-
          For C(machine), the MachineConfigPool that the new machines should join. By default the pool in the pointer
          config, else C(openshift_node_machineconfigpool), else C(worker). The pool C(master) implies
          C(preflight_scaleup=control_plane).
        type: str
      preflight_boot_image_version:
        description: >-
          For C(machine), the OpenShift release of the boot image, in quotes. By default it is inferred from the
          cluster.
        type: raw
      preflight_probe_host:
        description: >-
          For C(machine), the host that tests the connections which the new machines will need. Give C(localhost) or an
          inventory host. It must be on the machines' network, and must not be a node.
        type: str
