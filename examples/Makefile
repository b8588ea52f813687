# Generates each example's stubs from the .proto and builds it in OUT.
# Go and Java are built against Debian's libraries; README.md gives the usual way.
OUT ?= build
PROTO = ../protos/covey/v1/cluster_service.proto
SERVICE_CONFIG = ../client/covey/service_config.json
PROTOC = protoc --proto_path=../protos $(PROTO)

JARS = grpc-api grpc-context grpc-core grpc-netty grpc-protobuf grpc-protobuf-lite grpc-stub \
	geronimo-annotation-1.3-spec gson guava perfmark-api protobuf \
	netty-buffer netty-codec netty-codec-http netty-codec-http2 netty-common netty-handler \
	netty-handler-proxy netty-resolver netty-transport

.PHONY: all node go java
all: node go java

node:
	mkdir -p $(OUT)/node
	cp node/* $(PROTO) $(SERVICE_CONFIG) $(OUT)/node
	cd $(OUT)/node && npm install --no-package-lock --no-audit --no-fund --ignore-scripts

go:
	mkdir -p $(OUT)/go/src/covey
	cp go/main.go $(SERVICE_CONFIG) $(OUT)/go/src/covey
	$(PROTOC) --go_out=$(OUT)/go/src --go-grpc_out=$(OUT)/go/src
	cd $(OUT)/go && GO111MODULE=off GOPATH=$$PWD:/usr/share/gocode CGO_ENABLED=0 go build -o cluster covey

java:
	mkdir -p $(OUT)/java/src $(OUT)/java/lib
	cp java/*.java $(SERVICE_CONFIG) $(OUT)/java
	ln -sf $(JARS:%=/usr/share/java/%.jar) $(OUT)/java/lib
	$(PROTOC) --java_out=$(OUT)/java/src --grpc-java_out=$(OUT)/java/src \
		--plugin=protoc-gen-grpc-java=/usr/bin/grpc_java_plugin
	cd $(OUT)/java && javac -cp 'lib/*' -d . ClusterHits.java src/covey/v1/*.java
