---
# The role has no defaults file: a default would hide what the inventory sets for the hosts of another play.
# Types are loose where the role's own parser gives a better message.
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
          C(auto), the default, goes by the groups. Otherwise C(node), C(master), C(etcd), C(etcd_migrate),
          C(worker) for 4.x RHEL hosts, C(machine) for 4.x machines that Ansible does not log in to, or
          C(control_plane) for a 4.x master. What applies to C(machine) also applies to C(control_plane).
        type: str
      preflight_replace:
        description: >-
          The 4.x control-plane node that is being replaced, by the name of its Node, its Machine or its etcd member.
          It implies C(preflight_scaleup=control_plane).
        type: str
      preflight_kubeconfig:
        description: >-
          A path or a dictionary. By default C(openshift_node_kubeconfig_path) or C(openshift_kubeconfig_path);
          on 3.x the first master's
          C(admin.kubeconfig); else C(K8S_AUTH_*), C(KUBECONFIG) or C(~/.kube/config).
          With none of these, a scale-up of machines that runs in a pod uses the pod's service account.
        type: raw
      preflight_context:
        description: >-
          The kubeconfig context to use. By default the current one. With it, only C(K8S_AUTH_KUBECONFIG) of the
          C(K8S_AUTH_*) variables is read.
        type: str
      preflight_must_gather:
        description: >-
          Judge this capture instead of a live cluster: a folder of C(oc adm must-gather) or C(oc adm inspect), or a
          C(.tar), C(.tar.gz) or C(.tar.xz) of one.
        type: str
      preflight_rules:
        description: The site's own conditions, as a list of rules for C(site_rules).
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
        description: Seconds for one wait. By default 5.
        type: raw
      preflight_report_dir:
        description: A folder on the controller for C(preflight.json), C(preflight.xml) and C(preflight.html).
        type: str
      preflight_openshift_ansible_version:
        description: >-
          The version of the playbooks that will run, in quotes. By default that of the installed RPM, else the newest
          of the cluster's release.
        type: raw
      preflight_max_pending:
        description: The most pending certificate requests. By default 100 more than the cluster's nodes or machines.
        type: raw
      preflight_cloud_provider:
        description: >-
          C(openstack), C(aws) or C(vsphere). It has C(machine_set) ask that platform. The first two also turn
          C(security_group) on. Unset, no cloud API is contacted.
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
        description: The Neutron network or the VPC, if the same addresses exist in several.
        type: str
      preflight_cloud_target:
        description: For C(machine), the address of api-int as the machines will see it. By default the controller resolves it.
        type: str
      preflight_machine_addresses:
        description: For C(machine), the new machines' addresses or their subnet, which C(security_group) needs unless a set is named.
        type: raw
      preflight_machine_groups:
        description: For C(machine), the security groups that machines which do not exist yet will get.
        type: raw
      preflight_machine_count:
        description: For C(machine), how many will join. By default the hosts of C(preflight_nodes_config) or C(preflight_machine_addresses), or 1.
        type: raw
      preflight_thorough:
        description: Also ask the registries for manifests with the pull secret, and ask each new host's package manager.
        type: raw
      preflight_packages_timeout:
        description: Seconds that a host's package manager may take, with C(preflight_thorough). By default 300.
        type: raw
      preflight_machine_set:
        description: The MachineSet that is about to be scaled up. It implies C(preflight_scaleup=machine).
        type: str
      preflight_ignition_file:
        description: The pointer config that new hosts will boot, such as C(worker.ign). It implies C(preflight_scaleup=machine).
        type: str
      preflight_nodes_config:
        description: The C(nodes-config.yaml) for C(oc adm node-image create), or its folder. It implies C(preflight_scaleup=machine).
        type: str
      preflight_machine_pool:
        description: >-
          For C(machine), the pool that they are meant for. By default the pointer config's, else
          C(openshift_node_machineconfigpool), else C(worker). The pool C(master) implies
          C(preflight_scaleup=control_plane).
        type: str
      preflight_boot_image_version:
        description: For C(machine), the OpenShift release of their boot image, in quotes. By default what the cluster shows.
        type: raw
      preflight_probe_host:
        description: >-
          For C(machine), an inventory host or C(localhost) that is on the machines' network and is no node. It tries
          what they will need to reach.
        type: str
