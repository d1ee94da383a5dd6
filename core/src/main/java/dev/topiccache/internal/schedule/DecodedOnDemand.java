package dev.topiccache.internal.schedule;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.internal.body.Contents;
import java.util.Map;

/** A scheduled message whose headers and payload are read only when they are asked for. */
interface DecodedOnDemand extends ScheduledMessage {
    Contents contents();

    @Override
    default Map<String, String> headers() {
        return contents().headers();
    }

    @Override
    default byte[] payload() {
        return contents().payload().clone();
    }

    @Override
    default String text() {
        return new String(contents().payload(), UTF_8);
    }

    @Override
    default boolean isTombstone() {
        return contents().tombstone();
    }
}
