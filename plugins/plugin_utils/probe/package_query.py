"""Query dnf or yum through its library, as Ansible's modules do. All files go to the working directory.

This is a separate program, which runs with the Python that has that library. Each printed line adds to its report.
"""

import importlib
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Tuple

LISTED_CRIO = "LISTED_CRIO"
# These write outside the cache, or report to a server, even when nothing is installed.
WRITING_PLUGINS = ["subscription-manager", "product-id", "upload-profile", "search-disabled-repos", "*_upload"]
WRITING_PLUGINS += ["generate_completion_cache", "local", "etckeeper*"]
LEAST_FREE_BYTES = 32 << 20


class Dnf(object):
    def __init__(self, folder, wanted):
        # type: (str, Dict[str, Any]) -> None
        self.dnf = dnf = importlib.import_module("dnf")
        self.wanted, self.base = wanted, dnf.Base()
        conf = self.base.conf
        conf.read()
        conf.cachedir = conf.logdir = conf.persistdir = folder
        conf.substitutions.update_from_etc("/")
        if conf.substitutions.get("releasever") is None:
            conf.substitutions["releasever"] = ""
        conf.best = conf.best or wanted["upgrades"]
        if wanted["lifts_excludes"]:
            conf.disable_excludes = ["main"]
        self.base.init_plugins(WRITING_PLUGINS)
        self.base.pre_configure_plugins()
        self.base.read_all_repos()
        self.base.configure_plugins()
        self.repositories = list(self.base.repos.iter_enabled())

    def load(self, repository):
        # type: (Any) -> str
        """Load the repository, and return why it cannot be read, if so.

        The reason comes from the log, because the exception only says that all mirrors were tried.
        """
        said = []  # type: List[str]
        handler = logging.Handler(logging.WARNING)  # type: Any
        handler.emit = lambda record: said.extend(record.getMessage().splitlines()[1:])
        logging.getLogger("dnf").addHandler(handler)
        try:
            repository.load()
        except self.dnf.exceptions.RepoError as error:
            repository.disable()
            return said[0].strip(" -") if said else _text(error)
        finally:
            logging.getLogger("dnf").removeHandler(handler)
        return ""

    def lacks_signature(self, repository):
        # type: (Any) -> bool
        """Try each mirror for the signature of the metadata, with the repository's own proxy and login."""
        for mirror in repository._repo.getMirrors() or repository.baseurl:
            folder, mark, query = mirror.partition("?")
            url = folder.rstrip("/") + "/repodata/repomd.xml.asc" + mark + query
            try:
                with tempfile.TemporaryFile(dir=self.base.conf.cachedir) as signature:
                    repository._repo.downloadUrl(url, signature.fileno())
                return False
            except RuntimeError:
                continue
        repository.disable()
        return True

    def open(self):
        # type: () -> None
        self.base.fill_sack(load_system_repo="auto")

    def find(self, spec):
        # type: (str) -> Tuple[List[Any], List[Any]]
        """Return the installed and the available packages, in the order in which Ansible lists them."""
        found = self.dnf.subject.Subject(spec).get_best_query(self.base.sack)
        return list(found.installed()), [package for package in found.available() if package.arch != "src"]

    def disable_module(self, name):
        # type: (str) -> None
        """Disable a module, in memory only. Like the playbook, continue if there is no such module."""
        try:
            importlib.import_module("dnf.module.module_base").ModuleBase(self.base).disable([name])
        except self.dnf.exceptions.Error:
            pass

    def conflict(self, specs):
        # type: (List[str]) -> str
        try:
            for spec in specs:
                installed, offered = self.find(spec)
                newest = max(offered) if offered else None
                present = self.base.sack.query().installed().filter(name=newest.name) if newest else []
                if not newest or any(package > newest for package in present):
                    continue
                if not installed:
                    self.base.install(spec, strict=self.base.conf.strict)
                elif self.wanted["upgrades"]:
                    self.base.upgrade(spec)
            self.base.resolve(allow_erasing=self.wanted["may_erase"])
        except (self.dnf.exceptions.DepsolveError, self.dnf.exceptions.MarkingError) as error:
            return _text(error)
        return ""


class Yum(object):
    def __init__(self, folder, wanted):
        # type: (str, Dict[str, Any]) -> None
        self.yum = importlib.import_module("yum")
        # yum opens its log while it reads its settings, so they are changed beforehand.
        with open("/etc/yum/yum.conf" if os.path.exists("/etc/yum/yum.conf") else "/etc/yum.conf") as original:
            settings = re.sub(r"(?m)^(cachedir|persistdir|logfile)\s*[=:].*$", "", original.read())
        ours = "[main]\ncachedir={0}/cache\npersistdir={0}\nlogfile={0}/yum.log".format(folder)
        with open(folder + "/yum.conf", "w") as copy:
            copy.write(settings.replace("[main]", ours, 1))
        self.base = self.yum.YumBase()
        self.base.preconf.fn = folder + "/yum.conf"
        self.base.preconf.disabled_plugins = WRITING_PLUGINS
        if wanted["lifts_excludes"]:
            self.base.conf.disable_excludes = ["main"]
        self.repositories = self.base.repos.listEnabled()

    def load(self, repository):
        # type: (Any) -> str
        try:
            repository.repoXML  # noqa: B018
        except self.yum.Errors.RepoError as error:
            self.base.repos.disableRepo(repository.id)
            return _text(error).strip().splitlines()[-1]
        return ""

    def open(self):
        # type: () -> None
        self.offered = self.base.pkgSack

    def find(self, spec):
        # type: (str) -> Tuple[List[Any], List[Any]]
        name = str(spec)
        installed = self.base.rpmdb.returnPackages(patterns=[name]) or self.base.returnInstalledPackagesByDep(name)
        offered = self.offered.returnPackages(patterns=[name]) or self.base.returnPackagesByDep(name)
        return list(installed), sorted(offered, key=lambda package: "%s|%s|" % (package.epoch, package.version))

    def disable_module(self, name):
        # type: (str) -> None
        """Do nothing, because yum has no modules."""

    def conflict(self, specs):
        # type: (List[str]) -> None
        """Return None. yum is only asked which packages are available."""


def ask(manager, wanted, report):
    # type: (Any, Dict[str, Any], Callable[..., None]) -> None
    repositories = []
    for repository in manager.repositories:
        report(doing="reading the repository " + repository.id)
        wants_signature = isinstance(manager, Dnf) and repository.repo_gpgcheck
        # Verifying a signature would start a gpg-agent, whose socket is under /run.
        repository.repo_gpgcheck = False
        problem = _scrubbed(manager.load(repository))
        is_unsigned = bool(wants_signature and not problem and manager.lacks_signature(repository))
        found = {"name": repository.id, "problem": problem, "optional": repository.skip_if_unavailable}
        repositories.append(dict(found, is_unsigned=is_unsigned))
    report(doing="looking for the packages", repositories=repositories)
    manager.open()
    crio = [package.version for package in manager.find("cri-o")[1]]
    if wanted["disabled_module"]:
        manager.disable_module(wanted["disabled_module"])
    specs = [
        spec.replace(LISTED_CRIO, crio[-1]) if crio else spec.replace("-" + LISTED_CRIO, "") for spec in wanted["specs"]
    ]
    report(crio=crio, packages=[_look_up(manager, spec) for spec in specs])
    conflict = manager.conflict(specs)
    report(conflict=conflict and _scrubbed(conflict))


def _look_up(manager, spec):
    # type: (Any, str) -> Dict[str, Any]
    """Return whether the spec is available. If it has a version, also return all versions of that package."""
    name = re.sub(r"-\d+\..*", "", spec)
    installed, offered = manager.find(name) if name != spec else ([], [])
    return {
        "spec": spec,
        "name": name,
        "found": any(manager.find(spec)),
        "installed": sorted({package.version for package in installed}),
        "offered": sorted({package.version for package in offered}),
    }


def _move_in(folder):
    # type: (str) -> None
    """Point rpm at a copy of its database, because even a query writes lock files."""
    database = subprocess.check_output(["rpm", "--eval", "%{_dbpath}"]).decode("utf-8").strip()
    if os.path.isdir(database):
        shutil.copytree(database, folder + "/rpmdb", ignore=shutil.ignore_patterns("__db.*"))
    with open(folder + "/.rpmmacros", "w") as macros:
        macros.write("%%_dbpath %s/rpmdb\n" % folder)
    os.environ.update(HOME=folder, TMPDIR=folder)


def _text(error):
    # type: (Exception) -> str
    try:
        return "%s" % error
    except UnicodeError:
        return repr(error)


def _scrubbed(text):
    # type: (str) -> str
    """Reduce each URL to its server. The login, the path and the query may each contain a secret."""
    return " ".join(re.sub(r"(\w+://)(?:\S*@)?([^\s/?#\]]*)\S*", r"\1\2", text).split())[:600]


def main(manager, wanted):
    # type: (str, Dict[str, Any]) -> None
    # Keep a private copy of stdout, because plugins print too.
    ours = os.dup(1)
    os.dup2(2, 1)

    def report(**news):
        # type: (Any) -> None
        os.write(ours, json.dumps(news).encode("ascii") + b"\n")

    folder = os.getcwd()
    try:
        _move_in(folder)
        ask((Dnf if manager == "dnf" else Yum)(folder, wanted), wanted, report)
        outcome = {"state": "done"}
    except Exception as error:
        # The message is left out, because it may quote a line of a repository's settings.
        outcome = {"state": "failed", "problem": "it stopped on " + type(error).__name__}
    disk = os.statvfs(folder)
    if disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES:
        outcome = {"state": "failed", "problem": "/var/tmp has no room for the repositories' metadata"}
    report(**outcome)


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
