"""Read a region's network from EC2 and ELB. The number of requests does not depend on the number of workers."""

from __future__ import annotations

from typing import Any, Collection

from ...core.findings import Code, Stop
from ...core.libraries import require
from . import calls, errors
from .aws_model import Documents, balancer_names, build, prefix_list_ids, target_group_arns
from .calls import Api, kinds
from .model import Cloud
from .ranges import Cidr

_SETTINGS = "Set profile and region, or export the AWS_* variables on the controller."
_UNUSABLE = {
    "NoRegionError": "they name no region",
    "InvalidRegionError": "the region is not a valid region name",
    "ProfileNotFound": "the profile does not exist",
    "ConfigParseError": "the config or credentials file cannot be parsed",
    "NoCredentialsError": "they contain no credentials",
    "PartialCredentialsError": "the credentials are incomplete",
    "CredentialRetrievalError": "the source of the credentials failed",
    "SSOError": "the SSO session has ended",
    "TokenRetrievalError": "the SSO session has ended",
}
_PROBLEMS = {
    "SSLError": "the TLS handshake failed, or the certificate is not trusted",
    "ConnectionError": "no connection could be made",
    "ResponseParserError": "the answer is not what this API sends",
    "LookupError": "the answer is not what this API sends",
}
_REJECTED = ("AuthFailure", "ExpiredToken", "InvalidClientTokenId", "RequestExpired", "SignatureDoesNotMatch")
_DENIED = ("AccessDenied", "AccessDeniedException", "UnauthorizedOperation")


class Service:
    def __init__(self, api: Api, client: Any, name: str) -> None:
        self._api, self._client, self._name = api, client, name

    def listed(self, method: str, key: str, **query: Any) -> list[Any]:
        asked, told = ("NextToken", "NextToken") if self._name == "ec2" else ("Marker", "NextMarker")

        def page(marker: str | None) -> tuple[list[Any], str | None]:
            reply = getattr(self._client, method)(**query, **({asked: marker} if marker else {}))
            return reply[key], reply.get(told)

        return self._api.pages(self._action(method), page)

    def call(self, method: str, **query: Any) -> Any:
        return self._api.ask(self._action(method), lambda: getattr(self._client, method)(**query))

    def _action(self, method: str) -> str:
        """Return the IAM action for a method, so that an error names the permission to grant."""
        return f"{self._name}:{method.title().replace('_', '')}"


class Account:
    def __init__(self, profile: str | None, region: str | None, timeout: float) -> None:
        boto3, botocore = require("boto3", "boto3"), require("botocore.config", "boto3")
        self._api = Api("AWS", timeout, _diagnose)
        self._config = botocore.Config(
            connect_timeout=timeout, read_timeout=timeout, retries={"mode": "standard", "max_attempts": 1}
        )
        self._session = self._api.ask(
            "to load the settings", lambda: boto3.Session(profile_name=profile, region_name=region)
        )
        self.region: str | None = self._session.region_name

    def service(self, name: str, iam_name: str) -> Service:
        client = self._api.ask("for credentials", lambda: self._session.client(name, config=self._config))
        return Service(self._api, client, iam_name)


def read(targets: Collection[Cidr], profile: str | None, region: str | None, timeout: float) -> Cloud:
    account = Account(profile, region, timeout)
    ec2 = account.service("ec2", "ec2")
    size = calls.PAGE_SIZE
    documents = Documents(
        interfaces=ec2.listed("describe_network_interfaces", "NetworkInterfaces", MaxResults=size),
        groups=ec2.listed("describe_security_groups", "SecurityGroups", MaxResults=size),
        subnets=ec2.listed("describe_subnets", "Subnets", MaxResults=size),
        acls=ec2.listed("describe_network_acls", "NetworkAcls", MaxResults=size),
        route_tables=ec2.listed("describe_route_tables", "RouteTables", MaxResults=min(size, 100)),
    )
    if any("NatGatewayId" in route for table in documents.route_tables for route in table["Routes"]):
        documents.nat_gateways = ec2.listed("describe_nat_gateways", "NatGateways", MaxResults=size)
    for prefix_list in prefix_list_ids(documents):
        _read_prefix_list(ec2, documents, prefix_list)
    if names := balancer_names(documents, targets):
        _read_balancers(account.service("elbv2", "elasticloadbalancing"), documents, names)

    options = {"--profile": profile, "--region": account.region}
    return build(documents, {name: value for name, value in options.items() if value})


def _read_prefix_list(ec2: Service, documents: Documents, list_id: str) -> None:
    try:
        documents.prefix_lists[list_id] = ec2.listed("get_managed_prefix_list_entries", "Entries", PrefixListId=list_id)
    except Stop as stop:
        # A forbidden prefix list matters only if a flow depends on it. The judge reports that case.
        if "aws_error" not in stop.finding.evidence:
            raise


def _read_balancers(elb: Service, documents: Documents, names: Collection[str]) -> None:
    documents.balancers = elb.listed("describe_load_balancers", "LoadBalancers", Names=sorted(names))
    for balancer in documents.balancers:
        arn = balancer["LoadBalancerArn"]
        documents.listeners[arn] = elb.listed("describe_listeners", "Listeners", LoadBalancerArn=arn)
    listeners = [listener for some in documents.listeners.values() for listener in some]
    for arn in {arn for listener in listeners for arn in target_group_arns(listener)}:
        documents.attributes[arn] = elb.listed("describe_target_group_attributes", "Attributes", TargetGroupArn=arn)
        documents.targets[arn] = elb.listed("describe_target_health", "TargetHealthDescriptions", TargetGroupArn=arn)


def _diagnose(error: Exception) -> tuple[Code, dict[str, Any]]:
    names = kinds(error)
    if "ClientError" in names:
        said = str(getattr(error, "response", {}).get("Error", {}).get("Code"))
        code = errors.LOGIN_FAILED if said in _REJECTED else errors.FORBIDDEN if said in _DENIED else errors.CLOUD_ERROR
        return code, {"aws_error": said, "problem": f"the answer was {said}"}
    if names & {"ConnectTimeoutError", "ReadTimeoutError"}:
        return errors.TIMEOUT, {}
    for kind, problem in _UNUSABLE.items():
        if kind in names:
            return errors.UNUSABLE_SETTINGS, {"problem": problem, "fix": _SETTINGS}
    problem = next((text for kind, text in _PROBLEMS.items() if kind in names), type(error).__name__)
    return errors.CLOUD_ERROR, {"problem": problem}
