<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.pawl</groupId>
    <artifactId>pawl</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>service-node</artifactId>
  <packaging>pom</packaging>
  <description>The node: gateway, master, worker and session runner</description>

  <modules>
    <module>spi</module>
    <module>connectors</module>
    <module>model</module>
    <module>storage</module>
    <module>runtime</module>
    <module>cluster</module>
    <module>powercenter</module>
    <module>app</module>
  </modules>
</project>
