"""Stands in for the few calls of RHEL 7's yum library that the probe makes, on Python 2.7. Debian has no yum.

It reads real settings and real repository metadata, and writes where yum does: its cache, its state and its log.
"""

import collections
import fnmatch
import glob
import gzip
import os
import subprocess
from xml.etree import ElementTree

import ConfigParser
import urllib2

Package = collections.namedtuple("Package", "name epoch version release")
_COMMON = "{http://linux.duke.edu/metadata/common}"


class Errors:
    class RepoError(Exception):
        pass


class _Settings:
    disable_excludes = ()


class _Sack:
    def __init__(self, packages):
        self.packages = packages

    def returnPackages(self, patterns):
        forms = ("{0.name}", "{0.name}-{0.version}", "{0.name}-{0.version}-{0.release}")
        return [one for one in self.packages if fnmatch.filter([form.format(one) for form in forms], patterns[0])]


class _Repository:
    skip_if_unavailable = False

    def __init__(self, name, url, cache):
        self.id, self.url, self.cache = name, url, os.path.join(cache, name)

    def fetch(self, path):
        try:
            data = urllib2.urlopen(self.url + "/" + path).read()
        except urllib2.HTTPError as error:
            line = "{}/{}: [Errno 14] HTTP Error {} - {}".format(self.url, path, error.code, error.msg)  # noqa: UP032
            raise Errors.RepoError("failure: [Errno 256] No more mirrors to try.\n" + line)  # noqa: B904
        if not os.path.isdir(self.cache):
            os.makedirs(self.cache)
        with open(os.path.join(self.cache, os.path.basename(path)), "wb") as kept:
            kept.write(data)
        return kept.name

    @property
    def repoXML(self):
        return ElementTree.parse(self.fetch("repodata/repomd.xml"))

    def packages(self):
        primary = self.repoXML.find("*[@type='primary']/{http://linux.duke.edu/metadata/repo}location").get("href")
        with gzip.open(self.fetch(primary)) as listing:
            entries = ElementTree.parse(listing).getroot()
        for entry in entries:
            version = entry.find(_COMMON + "version").attrib
            yield Package(entry.findtext(_COMMON + "name"), version["epoch"], version["ver"], version["rel"])


class _Repositories(list):
    def listEnabled(self):
        return list(self)

    def disableRepo(self, name):
        self[:] = [one for one in self if one.id != name]


class YumBase:
    def __init__(self):
        self.preconf, self.conf, self._repos = _Settings(), _Settings(), None

    @property
    def repos(self):
        if self._repos is None:
            files = ConfigParser.RawConfigParser({"exclude": "", "persistdir": "/var/lib/yum"})
            files.read([self.preconf.fn] + glob.glob("/etc/yum.repos.d/*.repo"))  # noqa: RUF005
            self._main = main = dict(files.items("main"))
            for path in (main["logfile"], main["persistdir"] + "/uuid"):
                open(path, "a").close()
            names = [name for name in files.sections() if name != "main"]
            self._repos = _Repositories(_Repository(n, files.get(n, "baseurl"), main["cachedir"]) for n in names)
        return self._repos

    @property
    def pkgSack(self):
        offered = [package for repository in self.repos for package in repository.packages()]
        hidden = [] if "main" in self.conf.disable_excludes else self._main["exclude"].split()
        return _Sack([one for one in offered if not any(fnmatch.fnmatch(one.name, pattern) for pattern in hidden)])

    @property
    def rpmdb(self):
        if not hasattr(self, "_installed"):
            listed = subprocess.check_output(["rpm", "-qa", "--queryformat", "%{NAME} 0 %{VERSION} %{RELEASE}\n"])
            self._installed = _Sack([Package(*line.split()) for line in listed.splitlines()])
        return self._installed

    def returnPackagesByDep(self, name):
        """None of the lab's packages for yum provides another name."""
        return []

    returnInstalledPackagesByDep = returnPackagesByDep
