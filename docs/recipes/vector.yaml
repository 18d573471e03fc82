sources:
  app:
    type: file
    include: [/var/log/app/*.log]

transforms:
  stamped:
    type: remap
    inputs: [app]
    source: .id = uuid_v4()

sinks:
  dedupd:
    type: http
    inputs: [stamped]
    uri: http://127.0.0.1:7480/
    compression: gzip
    encoding:
      codec: json
    framing:
      method: newline_delimited # Otherwise a batch is one JSON array.
    acknowledgements:
      enabled: true
