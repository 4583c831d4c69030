-- Run by psql when the Postgres volume is first made. Each program gets a database and a role of
-- its own: Prefect and MLflow would otherwise share Alembic's version table.
\getenv sitecensus_password SITECENSUS_DATABASE_PASSWORD
\getenv prefect_password PREFECT_DATABASE_PASSWORD
\getenv mlflow_password MLFLOW_DATABASE_PASSWORD

create role sitecensus login password :'sitecensus_password';
create role prefect login password :'prefect_password';
create role mlflow login password :'mlflow_password';

create database sitecensus owner sitecensus;
create database prefect owner prefect;
create database mlflow owner mlflow;

revoke all on database sitecensus, prefect, mlflow from public;
