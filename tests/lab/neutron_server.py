"""The real Neutron API on SQLite, without agents or a broker: `neutron_server.py DIRECTORY PORT KEYSTONE_URL`.

It runs on the system's Python, which has Debian's python3-neutron. It stores and validates, and filters no packet.
"""

import sqlite3
import sys
from pathlib import Path
from wsgiref.simple_server import make_server

import sqlalchemy
from neutron import objects
from neutron.common import config

PIPELINE = """
[composite:neutron]
use = egg:Paste#urlmap
/: versions
/v2.0: v2
[pipeline:v2]
pipeline = catch_errors authtoken context extensions api
[filter:catch_errors]
paste.filter_factory = oslo_middleware:CatchErrors.factory
[filter:authtoken]
paste.filter_factory = keystonemiddleware.auth_token:filter_factory
[filter:context]
paste.filter_factory = neutron.auth:NeutronKeystoneContext.factory
[filter:extensions]
paste.filter_factory = neutron.api.extensions:plugin_aware_extension_middleware_factory
[app:versions]
paste.app_factory = neutron.pecan_wsgi.app:versions_factory
[app:api]
paste.app_factory = neutron.api.v2.router:APIRouter.factory
"""

# Counting quota usage, or SQLite's default journal, ends in "database is locked" once there is a floating IP.
SETTINGS = """
[DEFAULT]
host = lab
state_path = {directory}
api_paste_config = {directory}/api-paste.ini
core_plugin = ml2
service_plugins = router
transport_url = fake:/
api_workers = 0
rpc_workers = 0
dhcp_agent_notification = false
notify_nova_on_port_status_changes = false
notify_nova_on_port_data_changes = false
[database]
connection = sqlite:///{directory}/neutron.db
sqlite_synchronous = false
[oslo_concurrency]
lock_path = {directory}
[quotas]
quota_driver = neutron.db.quota.driver_null.DbQuotaDriverNull
track_quota_usage = false
[ml2]
type_drivers = local,flat
tenant_network_types = local
extension_drivers = port_security
[keystone_authtoken]
www_authenticate_uri = {keystone}
auth_url = {keystone}
auth_type = password
interface = public
username = admin
password = admin
project_name = admin
user_domain_id = default
project_domain_id = default
"""


def create_tables(database):
    # Importing the models needs the configuration. They make the tables much faster than the migrations do.
    from neutron.db.migration.models import head

    head.get_metadata().create_all(sqlalchemy.create_engine(f"sqlite:///{database}"))
    sqlite3.connect(database).execute("PRAGMA journal_mode=WAL").fetchall()


def recorded(application, path):
    """Note each request before it is answered, so that whoever has the answer finds the note."""

    def record(environ, start_response):
        with path.open("a") as requests:
            print(environ["REQUEST_METHOD"], environ["PATH_INFO"], file=requests)
        return application(environ, start_response)

    return record


def main(directory, port, keystone):
    (directory / "api-paste.ini").write_text(PIPELINE)
    (directory / "neutron.conf").write_text(SETTINGS.format(directory=directory, keystone=keystone))
    config.register_common_config_options()
    config.init(["--config-file", str(directory / "neutron.conf")])
    config.setup_logging()
    create_tables(directory / "neutron.db")
    objects.register_objects()
    application = recorded(config.load_paste_app("neutron"), directory / "requests")
    make_server("127.0.0.1", port, application).serve_forever()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
