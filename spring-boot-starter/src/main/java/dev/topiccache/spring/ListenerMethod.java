package dev.topiccache.spring;

import dev.topiccache.Delivery;
import dev.topiccache.Message;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ReflectionUtils;

/** A {@link TopicListener} method of one bean, and how to fill its parameters. */
final class ListenerMethod {
    private final Object bean;
    private final Method invocable;
    private final PayloadCodec codec;
    private final @Nullable Type payloadType;
    private final boolean takesTombstones;

    /** Says why a payload cannot be read. A parser's own text can quote the payload, so it is left out. */
    static final class UnreadablePayloadException extends Exception {
        private final String reason;

        UnreadablePayloadException(String reason) {
            super(reason);
            this.reason = reason;
        }

        String reason() {
            return reason;
        }
    }

    ListenerMethod(Object bean, Class<?> type, Method method, boolean durable, PayloadCodec codec) {
        if (method.getReturnType() != void.class || AnnotatedElementUtils.hasAnnotation(method, Async.class)) {
            throw new IllegalArgumentException(
                    "it must return void and not be @Async, as its message counts as handled when it returns");
        }
        MethodParameter payload = null;
        for (int i = 0; i < method.getParameterCount(); i++) {
            Class<?> parameter = method.getParameterTypes()[i];
            if (parameter == Delivery.class && !durable) {
                throw new IllegalArgumentException("only a listener with a consumer can take a Delivery");
            }
            if (parameter != Delivery.class && parameter != Message.class) {
                if (payload != null) {
                    throw new IllegalArgumentException(
                            "only one parameter can be the payload, beside Message and Delivery");
                }
                payload = new MethodParameter(method, i);
            }
        }
        this.bean = bean;
        this.invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
        if (AopUtils.isCglibProxy(bean) && Modifier.isFinal(method.getModifiers())) {
            throw new IllegalArgumentException("it is final, so it cannot be called through its bean's proxy");
        }
        ReflectionUtils.makeAccessible(invocable);
        this.codec = codec;
        this.payloadType =
                payload == null ? null : GenericTypeResolver.resolveType(payload.getGenericParameterType(), type);
        this.takesTombstones = payload != null && isNullable(method.getParameters()[payload.getParameterIndex()]);
    }

    private static boolean isNullable(Parameter parameter) {
        return Stream.of(
                        parameter.getAnnotations(), parameter.getAnnotatedType().getAnnotations())
                .flatMap(Arrays::stream)
                .anyMatch(annotation ->
                        annotation.annotationType().getSimpleName().equals("Nullable"));
    }

    @Nullable
    Object readPayload(Message message) throws UnreadablePayloadException {
        if (payloadType == null || (message.isTombstone() && takesTombstones)) {
            return null;
        }
        String problem = "the payload cannot be read as " + payloadType.getTypeName() + ": ";
        if (message.isTombstone()) {
            throw new UnreadablePayloadException(problem + "it is a tombstone, and the parameter is not @Nullable");
        }
        Object payload;
        try {
            payload = codec.read(message.payload(), payloadType);
        } catch (IOException | RuntimeException e) {
            throw new UnreadablePayloadException(problem + e.getClass().getSimpleName());
        }
        if (payload == null) {
            throw new UnreadablePayloadException(problem + "it is null");
        }
        return payload;
    }

    void call(@Nullable Object payload, Message message, @Nullable Delivery delivery) throws Exception {
        Object[] arguments = Arrays.stream(invocable.getParameterTypes())
                .map(type -> type == Message.class ? message : type == Delivery.class ? delivery : payload)
                .toArray();
        try {
            invocable.invoke(bean, arguments);
        } catch (InvocationTargetException e) {
            ReflectionUtils.rethrowException(e.getTargetException());
        }
    }
}
