kind: source
name: docks
connector: snowflake
