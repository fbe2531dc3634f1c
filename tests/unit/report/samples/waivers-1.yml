---
# Format 1 is promised: every later release must read this file as it stands.
- check: csr_backlog
  reason: CHG-1042 clears the backlog after the scale-up
- code: etcd_ca.wrong_host
  reason: >
    The CA is copied over
    in step 2
  host: master-1
  expires: 2027-03-14
- code: mcs_endpoint.timeout
  reason: The firewall opens at 02:00
  expires: 2027-03-14T06:00:00+02:00
