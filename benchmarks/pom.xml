<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.topiccache</groupId>
    <artifactId>topiccache-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>topiccache-benchmarks</artifactId>
  <name>TopicCache benchmarks</name>
  <description>Comparisons with peers, and the soak run. Not published.</description>

  <properties>
    <db-scheduler.version>16.7.1</db-scheduler.version>
    <gson.version>2.14.0</gson.version>
    <jedis.version>8.0.2</jedis.version>
    <jnats.version>2.21.1</jnats.version>
    <maven.install.skip>true</maven.install.skip>
    <picocli.version>4.7.7</picocli.version>
    <unpublished>true</unpublished>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.topiccache</groupId>
      <artifactId>topiccache-store-memory</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.topiccache</groupId>
      <artifactId>topiccache-store-sqlite</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.topiccache</groupId>
      <artifactId>topiccache-store-postgres</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.topiccache</groupId>
      <artifactId>topiccache-store-mysql</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.topiccache</groupId>
      <artifactId>topiccache-testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.topiccache</groupId>
      <artifactId>topiccache-test-support</artifactId>
    </dependency>
    <dependency>
      <groupId>com.github.kagkarlsson</groupId>
      <artifactId>db-scheduler</artifactId>
      <version>${db-scheduler.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <version>${gson.version}</version>
    </dependency>
    <dependency>
      <groupId>com.zaxxer</groupId>
      <artifactId>HikariCP</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>${picocli.version}</version>
    </dependency>
    <dependency>
      <groupId>io.nats</groupId>
      <artifactId>jnats</artifactId>
      <version>${jnats.version}</version>
    </dependency>
    <dependency>
      <groupId>redis.clients</groupId>
      <artifactId>jedis</artifactId>
      <version>${jedis.version}</version>
    </dependency>
    <!-- Only so that javac can read the driver's annotations. -->
    <dependency>
      <groupId>org.checkerframework</groupId>
      <artifactId>checker-qual</artifactId>
      <version>4.3.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
    </dependency>
  </dependencies>

  <profiles>
    <!-- Writes the class path that the script benchmarks/run starts Java with. -->
    <profile>
      <id>launcher</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <phase>compile</phase>
                <goals>
                  <goal>build-classpath</goal>
                </goals>
                <configuration>
                  <includeScope>runtime</includeScope>
                  <outputFile>${project.build.directory}/launcher/classpath</outputFile>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
