-- Bryony's database and its two roles. For psql, as a superuser, with OWNER_PASSWORD and SERVICE_PASSWORD in the environment.
\set ON_ERROR_STOP on
\getenv owner_password OWNER_PASSWORD
\getenv service_password SERVICE_PASSWORD

CREATE ROLE bryony_owner LOGIN PASSWORD :'owner_password';
CREATE ROLE bryony_service LOGIN PASSWORD :'service_password';
CREATE DATABASE bryony OWNER bryony_owner ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE bryony FROM PUBLIC;
GRANT CONNECT ON DATABASE bryony TO bryony_service;
