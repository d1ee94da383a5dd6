package dev.topiccache.spring;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import tools.jackson.databind.json.JsonMapper;

/** Finds the application's mapper: Jackson 3 on Spring Boot 4, and Jackson 2 on Spring Boot 3. */
final class JsonCodecs {
    private JsonCodecs() {}

    static PayloadCodec find(BeanFactory beans) {
        boolean three = Libraries.has("tools.jackson.databind.json.JsonMapper");
        boolean two = Libraries.has("com.fasterxml.jackson.databind.ObjectMapper");
        PayloadCodec codec = three ? Jackson3.ofBean(beans) : null;
        if (codec == null && two) {
            codec = Jackson2.ofBean(beans);
        }
        if (codec != null) {
            return codec;
        }
        if (!three && !two) {
            throw new SetupException("TopicCache finds no JSON mapper.", "Add Jackson, or a PayloadCodec bean.");
        }
        // A test of one slice of the application may have no mapper.
        return three ? Jackson3.standard() : Jackson2.standard();
    }

    private record Jackson3(JsonMapper mapper) implements PayloadCodec {
        static @Nullable PayloadCodec ofBean(BeanFactory beans) {
            JsonMapper mapper = beans.getBeanProvider(JsonMapper.class).getIfAvailable();
            return mapper == null ? null : new Jackson3(mapper);
        }

        static PayloadCodec standard() {
            return new Jackson3(JsonMapper.builder().findAndAddModules().build());
        }

        @Override
        public byte[] write(Object value) {
            return mapper.writeValueAsBytes(value);
        }

        @Override
        public @Nullable Object read(byte[] payload, Type type) {
            return mapper.readValue(payload, mapper.constructType(type));
        }
    }

    private record Jackson2(ObjectMapper mapper) implements PayloadCodec {
        static @Nullable PayloadCodec ofBean(BeanFactory beans) {
            ObjectMapper mapper = beans.getBeanProvider(ObjectMapper.class).getIfAvailable();
            return mapper == null ? null : new Jackson2(mapper);
        }

        static PayloadCodec standard() {
            return new Jackson2(new ObjectMapper().findAndRegisterModules());
        }

        @Override
        public byte[] write(Object value) throws IOException {
            return mapper.writeValueAsBytes(value);
        }

        @Override
        public @Nullable Object read(byte[] payload, Type type) throws IOException {
            return mapper.readerFor(mapper.constructType(type))
                    .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readValue(payload);
        }
    }
}
