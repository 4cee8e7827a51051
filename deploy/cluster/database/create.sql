-- Once, as `postgres`, on the primary. With Citus, on every server.
CREATE ROLE bryony_owner LOGIN PASSWORD 'OWNER_PASSWORD';
CREATE ROLE bryony_service LOGIN PASSWORD 'SERVICE_PASSWORD';
CREATE DATABASE bryony OWNER bryony_owner ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE bryony FROM PUBLIC;
GRANT CONNECT ON DATABASE bryony TO bryony_service;
