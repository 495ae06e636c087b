-- Creates the database, its owner and one login for each service, and prints the lines of the chart's database Secret:
--
--   psql "$ADMIN_URL" -v server=db.example.com:5432 -v sslmode=require -f roles.sql > database.env
--
-- `octavo migrate` later gives each role its own schema and the views that it reads, and nothing more.
\set ON_ERROR_STOP on
\set QUIET on
\pset tuples_only on
\pset format unaligned

CREATE TEMPORARY TABLE logins AS
SELECT name, 'octavo_' || name AS role, replace(gen_random_uuid()::text, '-', '') AS password
FROM unnest(ARRAY['migrate', 'api', 'pipeline', 'billing', 'notifier', 'reconciler', 'analytics']) AS name;

-- Made before any role, so that a missing variable stops the script while it can still be run again.
CREATE TEMPORARY TABLE lines AS
SELECT format('%s=postgresql://%s:%s@%s/octavo?sslmode=%s', name, role, password, :'server', :'sslmode') FROM logins;

SELECT format('CREATE ROLE %I LOGIN PASSWORD %L', role, password) FROM logins \gexec
GRANT octavo_migrate TO CURRENT_USER;
CREATE DATABASE octavo OWNER octavo_migrate ENCODING 'UTF8' TEMPLATE template0;

TABLE lines;
