# shellcheck shell=bash disable=SC2154 # `up` sets here, cache and stack.
# One Apache Kafka process that is both broker and KRaft controller.

kafka_jars=$cache/kafka-$(cksum < "$here/pom.xml" | cut -d' ' -f1)
kafka_home=$stack/kafka
kafka_user=writ

# The first-tier compiler and the serial collector start soonest, and leave cores to the tests.
kafka_java=(java -Xms128m -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData
  -Djava.net.preferIPv4Stack=true -Dorg.slf4j.simpleLogger.showDateTime=true
  -Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS -cp "$kafka_jars/*")

kafka_start() {
  need java "Java 17 or later"
  local version
  version=$(java -fullversion 2>&1 | sed -nE 's/.*version "([0-9]+).*/\1/p')
  ((${version:-0} >= 17)) || die "Kafka needs Java 17 or later, and java is version $version"

  install_once "$kafka_jars" kafka_install
  choose_ports kafka 3
  [[ -s $kafka_home/password ]] || kafka_make_secrets
  kafka_properties > "$kafka_home/server.properties"
  [[ -f $kafka_home/data/formatted ]] || kafka_format
  detach kafka "${kafka_java[@]}" kafka.Kafka server.properties
}

kafka_install() {
  need mvn Maven
  mvn --batch-mode --quiet --strict-checksums --file "$here/pom.xml" \
    dependency:copy-dependencies "-DoutputDirectory=$1" || die "Maven could not fetch Kafka"
}

# The password is written last: it marks the set as complete.
kafka_make_secrets() (
  need openssl OpenSSL
  cd "$kafka_home" || exit
  local request=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650)
  {
    "${request[@]}" -subj "/CN=Writ local stack" -keyout ca.key -out ca.pem &&
      "${request[@]}" -subj /CN=127.0.0.1 -CA ca.pem -CAkey ca.key \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,DNS:localhost \
        -keyout broker.key -out broker.crt
  } 2> openssl.log || die "could not make certificates, which needs OpenSSL 3: $(< openssl.log)"
  cat broker.key broker.crt > broker.pem
  rm ca.key broker.key broker.crt openssl.log
  openssl rand -hex 16 > password
)

kafka_format() (
  cd "$kafka_home" || exit
  local account
  account="[name=$kafka_user,password=$(< password)]"
  rm -rf data
  "${kafka_java[@]}" kafka.tools.StorageTool format --config server.properties \
    "--cluster-id=$(head -c 16 /dev/urandom | base64 | tr '+/' 'ab' | tr -d =)" \
    --add-scram "SCRAM-SHA-256=$account" --add-scram "SCRAM-SHA-512=$account" &> log ||
    die "could not format Kafka's storage: see $kafka_home/log"
  touch data/formatted
)

kafka_properties() {
  local plain tls controller security=org.apache.kafka.common.security
  read -r plain tls controller < "$kafka_home/ports"
  cat << END
process.roles=broker,controller
node.id=1
log.dirs=data/topics
auto.create.topics.enable=false

listeners=PLAINTEXT://127.0.0.1:$plain,SASL_SSL://127.0.0.1:$tls,CONTROLLER://127.0.0.1:$controller
advertised.listeners=PLAINTEXT://127.0.0.1:$plain,SASL_SSL://127.0.0.1:$tls
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
inter.broker.listener.name=PLAINTEXT
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:$controller

ssl.keystore.type=PEM
ssl.keystore.location=broker.pem
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=$security.plain.PlainLoginModule required \\
  user_$kafka_user="$(< "$kafka_home/password")";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=$security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=$security.scram.ScramLoginModule required;

# Kafka's own topics, sized for one broker.
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=8388608

# A broker that was killed cannot register again until its old session has run out.
broker.session.timeout.ms=3000
broker.heartbeat.interval.ms=250
END
}

# The port opens long before the broker serves. This line is logged once it does.
kafka_ready() { grep -q 'Kafka Server started' "$kafka_home/log" && running kafka; }

kafka_exports() {
  local plain tls
  read -r plain tls _ < "$kafka_home/ports"
  show WRIT_KAFKA "127.0.0.1:$plain"
  show STACK_KAFKA_TLS "127.0.0.1:$tls"
  show STACK_KAFKA_CA "$kafka_home/ca.pem"
  show STACK_KAFKA_USER "$kafka_user"
  show STACK_KAFKA_PASSWORD "$(< "$kafka_home/password")"
  show STACK_KAFKA_CLASSPATH "$kafka_jars/*"
}
