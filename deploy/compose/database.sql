-- Runs once, in a new database volume. Tenet's user is no superuser, and the superuser keeps no password.
\getenv password POSTGRES_PASSWORD
CREATE ROLE tenet LOGIN PASSWORD :'password';
CREATE DATABASE tenet OWNER tenet;
ALTER ROLE postgres PASSWORD NULL;
\connect tenet
CREATE EXTENSION vector;
