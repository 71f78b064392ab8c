# An image that runs one pipeline. docs/reference/deployment.md has the commands.
# Untested: no Docker engine has built or run it. Its Maven command has been run on the files that .dockerignore lets through.

FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN mvn -B -q package -Dmaven.test.skip=true -pl tools -am

# A JDK, since checks written as .java files need its compiler.
FROM eclipse-temurin:17-jdk
RUN useradd --uid 10001 --no-create-home --home-dir /var/lib/millrace --shell /usr/sbin/nologin millrace \
    && install -d -o millrace -g millrace -m 700 /var/lib/millrace
COPY --from=build /src/tools/target/millrace.jar /opt/millrace/millrace.jar
USER 10001
WORKDIR /var/lib/millrace
VOLUME /var/lib/millrace
ENTRYPOINT ["java", "-jar", "/opt/millrace/millrace.jar"]
CMD ["run", "/etc/millrace/millrace.yaml"]
