<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>adoption</groupId>
    <artifactId>parent</artifactId>
    <version>1</version>
  </parent>

  <artifactId>mysql</artifactId>
  <description>A host on MySQL or MariaDB. It brings both drivers, and each launch gets one of them.</description>

  <dependencies>
    <dependency>
      <groupId>dev.topiccache</groupId>
      <artifactId>topiccache-store-mysql</artifactId>
      <version>${topiccache.version}</version>
    </dependency>
    <dependency>
      <groupId>adoption</groupId>
      <artifactId>tour</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>2.0.20</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>com.mysql</groupId>
      <artifactId>mysql-connector-j</artifactId>
      <version>9.7.0</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.mariadb.jdbc</groupId>
      <artifactId>mariadb-java-client</artifactId>
      <version>3.5.11</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
