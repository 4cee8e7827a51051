# On each of the three database machines. Goes in /etc/patroni/config.yml, readable only by `postgres`.
scope: bryony
name: THIS_NAME

restapi:
  listen: THIS_ADDRESS:8008
  connect_address: THIS_ADDRESS:8008
  authentication:
    username: patroni
    password: PATRONI_PASSWORD

etcd3:
  hosts: 10.0.0.21:2379,10.0.0.22:2379,10.0.0.23:2379

bootstrap:
  # Read once, when the cluster is made. Afterwards, use `patronictl edit-config`.
  dcs:
    # A dead machine is noticed when its lease of `ttl` seconds runs out. Patroni allows no less than 20.
    ttl: 20
    loop_wait: 2
    retry_timeout: 8
    # No commit is answered until a standby has it, and only that standby may be promoted. With none, play waits.
    synchronous_mode: true
    synchronous_mode_strict: true
    # After a crash, promote the standby at once rather than wait for recovery.
    primary_start_timeout: 0
    # Losing etcd does not stop play, so long as the primary can reach every other member.
    failsafe_mode: true
    postgresql:
      use_pg_rewind: true
      use_slots: true
      parameters:
        synchronous_commit: "on"
        # PostgreSQL's own restart would show commits that the standby lacks, unnoticed by Patroni and HAProxy.
        restart_after_crash: "off"
        max_connections: 200
        shared_buffers: 256MB
        max_wal_size: 4GB
        checkpoint_timeout: 15min
        # What a former primary needs in order to rejoin, and the most that an absent standby may hold back.
        wal_keep_size: 1GB
        max_slot_wal_keep_size: 16GB
        jit: "off"
        # A failed statement's text and details can quote hands and names.
        log_min_error_statement: panic
        log_error_verbosity: terse
  initdb:
    - encoding: UTF8
    - locale: C
    - data-checksums

postgresql:
  listen: THIS_ADDRESS:5432
  connect_address: THIS_ADDRESS:5432
  bin_dir: /usr/lib/postgresql/15/bin
  data_dir: /var/lib/postgresql/bryony
  pgpass: /var/lib/postgresql/bryony.pgpass
  authentication:
    superuser:
      username: postgres
      password: SUPERUSER_PASSWORD
    replication:
      username: replicator
      password: REPLICATION_PASSWORD
  parameters:
    unix_socket_directories: ""
  pg_hba:
    - host all all 10.0.0.0/24 scram-sha-256
    - host replication replicator 10.0.0.0/24 scram-sha-256

# Where the machine has one, it is reset if Patroni hangs while it is the primary.
watchdog:
  mode: automatic
  device: /dev/watchdog
