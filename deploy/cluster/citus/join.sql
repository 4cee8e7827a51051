-- Once, as `postgres`, in the coordinator's database `bryony`, after `CREATE EXTENSION citus` on every server.
SELECT citus_set_coordinator_host('10.0.0.30', 5432);
SELECT citus_add_node('10.0.0.31', 5432);
SELECT citus_add_node('10.0.0.32', 5432);
