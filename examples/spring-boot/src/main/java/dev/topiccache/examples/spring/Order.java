package dev.topiccache.examples.spring;

record Order(String id, String item) {}
