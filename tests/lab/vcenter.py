"""govmomi's simulator of vCenter, with two datacenters that each have a compute cluster and two datastores."""

import re
from urllib.parse import quote

from pyVim.connect import SmartStubAdapter
from pyVim.task import WaitForTask
from pyVmomi import vim

from tests.lab import pki, processes, tools
from tests.lab.addresses import LOOPBACK

USER, PASSWORD = "reader@vsphere.local", "hush-vcenter-password"
FREE_GIB = 500


class VCenter:
    def __init__(self, folder):
        self._folder, self.ca, self._program = folder, pki.Authority("vcenter-ca"), tools.prefix("vcsim") / "bin/vcsim"

    def __enter__(self):
        pair, folder = self.ca.issue("vcenter", names=[LOOPBACK]), self._folder
        for name, text in {"vc.crt": pair.cert, "vc.key": pair.key, "vc-ca.crt": self.ca.cert}.items():
            (folder / name).write_text(text)
        log, arguments = folder / "vcsim.log", [folder / "vc.crt", folder / "vc.key", USER, PASSWORD, FREE_GIB]
        self.process = processes.spawn(self._program, "serve", *arguments, log=log, env={"TMPDIR": str(folder)})
        self.port = int(
            processes.wait_for(lambda: re.search(r"port (\d+)", log.read_text()), "vcsim", self.process, log)[1]
        )
        stub = SmartStubAdapter(LOOPBACK, self.port, sslContext=self.ca.client_context())
        self.content = vim.ServiceInstance("ServiceInstance", stub).RetrieveContent()
        self.content.sessionManager.Login(USER, PASSWORD)
        return self

    def __exit__(self, *_):
        processes.kill(self.process)

    @property
    def login(self):
        """The value for preflight_cloud."""
        server = {"hostname": LOOPBACK, "port": self.port, "ca_cert": str(self._folder / "vc-ca.crt")}
        return {**server, "username": USER, "password": PASSWORD}

    def at(self, path):
        return self.content.searchIndex.FindByInventoryPath(path)

    def add_template(self, path, version=15, disks_gib=(16,), is_thin=True):
        folder, _, name = path.rpartition("/")
        datacenter = folder.split("/")[1]
        device, change = vim.vm.device, vim.vm.device.VirtualDeviceSpec
        changes = [change(operation="add", device=device.ParaVirtualSCSIController(key=1000, sharedBus="noSharing"))]
        for number, size in enumerate(disks_gib):
            backing = device.VirtualDisk.FlatVer2BackingInfo(diskMode="persistent", thinProvisioned=is_thin)
            disk = device.VirtualDisk(
                key=2000 + number, controllerKey=1000, unitNumber=number, capacityInKB=size << 20, backing=backing
            )
            changes.append(change(operation="add", fileOperation="create", device=disk))
        files = vim.vm.FileInfo(vmPathName=f"[LocalDS_0] {path.replace('/', '-')}")
        spec = vim.vm.ConfigSpec(
            name=name, version=f"vmx-{version}", guestId="otherGuest", files=files, deviceChange=changes
        )
        pool = self.at(f"/{datacenter}/host/{datacenter}_C0").resourcePool
        WaitForTask(self.at(folder).CreateVM_Task(spec, pool), pc=self.content.propertyCollector)
        return self.at(path)

    def remove(self, path):
        WaitForTask(self.at(path).Destroy_Task(), pc=self.content.propertyCollector)

    def as_the_provider_finds(self, queries):
        """Answer each (kind, datacenter, name) with govmomi's finder: an object's id, "none" or "several"."""
        url = f"https://{quote(USER, safe='')}:{PASSWORD}@{LOOPBACK}:{self.port}/sdk"
        lines = "".join("\t".join(query) + "\n" for query in queries)
        return processes.run(self._program, "find", url, stdin=lines).stdout.splitlines()
