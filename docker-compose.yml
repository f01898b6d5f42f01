# Elasticsearch and Kibana for one machine. docs/elasticsearch.md shows how to make .env.
name: esknn

services:
  elasticsearch:
    image: &elasticsearch docker.elastic.co/elasticsearch/elasticsearch:9.2.4
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      # Safe only because the port is open to this machine alone.
      xpack.security.http.ssl.enabled: "false"
      ELASTIC_PASSWORD: &password ${ELASTIC_PASSWORD:?set it in .env}
      ES_JAVA_OPTS: -Xms2g -Xmx2g
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
    healthcheck:
      test: curl --silent --fail --user "elastic:$$ELASTIC_PASSWORD" localhost:9200/_cluster/health
      interval: 5s
      retries: 60

  # Kibana may not log in as elastic, and its own user starts without a password.
  kibana-user:
    image: *elasticsearch
    depends_on:
      elasticsearch:
        condition: service_healthy
    environment:
      ELASTIC_PASSWORD: *password
      KIBANA_PASSWORD: &kibana-password ${KIBANA_PASSWORD:?set it in .env}
    entrypoint:
      - bash
      - -c
      - >-
        curl --silent --show-error --fail --retry 10 --user "elastic:$$ELASTIC_PASSWORD"
        --header "Content-Type: application/json" --data "{\"password\": \"$$KIBANA_PASSWORD\"}"
        elasticsearch:9200/_security/user/kibana_system/_password

  kibana:
    image: docker.elastic.co/kibana/kibana:9.2.4
    depends_on:
      kibana-user:
        condition: service_completed_successfully
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      ELASTICSEARCH_USERNAME: kibana_system
      ELASTICSEARCH_PASSWORD: *kibana-password
      XPACK_ENCRYPTEDSAVEDOBJECTS_ENCRYPTIONKEY: ${KIBANA_ENCRYPTION_KEY:?set it in .env}
    ports:
      - 127.0.0.1:5601:5601
    volumes:
      - kibana:/usr/share/kibana/data

volumes:
  elasticsearch:
  kibana:
