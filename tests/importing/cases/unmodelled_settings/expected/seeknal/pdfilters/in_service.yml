kind: pdfilter
name: in_service
input: source.docks
where: Open IS TRUE
