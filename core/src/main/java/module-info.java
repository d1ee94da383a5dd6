import org.jspecify.annotations.NullMarked;

/** Durable topics with exact resume. Start at {@link dev.topiccache.TopicCache}. */
@NullMarked
module dev.topiccache {
    requires transitive org.jspecify;
    requires transitive java.sql;
    requires org.slf4j;
    requires static com.cronutils;
    requires static micrometer.core;

    exports dev.topiccache;
    exports dev.topiccache.micrometer;
    exports dev.topiccache.spi;
}
