package dev.topiccache.examples.spring;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** An order service on PostgreSQL, MySQL or MariaDB. The starter sets up everything of TopicCache's. */
@SpringBootApplication
public class OrderApplication {
    public static void main(String[] arguments) {
        SpringApplication.run(OrderApplication.class, arguments);
    }
}
