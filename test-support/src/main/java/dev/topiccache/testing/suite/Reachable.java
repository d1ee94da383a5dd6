package dev.topiccache.testing.suite;

import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what a store holds, through the fields of our own classes, static ones too, and through containers. */
public final class Reachable {
    private Reachable() {}

    public static <T> List<T> from(Object root, Class<T> wanted) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<T> found = new ArrayList<>();
        for (Deque<Object> open = new ArrayDeque<>(List.of(root)); !open.isEmpty(); ) {
            Object next = open.pop();
            if (wanted.isInstance(next)) {
                found.add(wanted.cast(next));
            }
            parts(next).filter(Objects::nonNull).filter(seen::add).forEach(open::add);
        }
        return found;
    }

    private static Stream<?> parts(Object whole) {
        if (whole instanceof Collection<?> items) {
            return items.stream();
        } else if (whole instanceof Map<?, ?> map) {
            return map.values().stream();
        } else if (whole instanceof Object[] items) {
            return Arrays.stream(items);
        } else if (whole instanceof Optional<?> item) {
            return item.stream();
        } else if (whole instanceof AtomicReference<?> item) {
            return Stream.ofNullable(item.get());
        }
        return Stream.<Class<?>>iterate(
                        whole.getClass(), type -> type.getName().startsWith("dev.topiccache."), Class::getSuperclass)
                .flatMap(type -> Arrays.stream(type.getDeclaredFields()))
                // The builders of other dialects are not this store's.
                .filter(field -> !(whole instanceof SqlBuilder && Modifier.isStatic(field.getModifiers())))
                .map(field -> value(field, whole));
    }

    private static @Nullable Object value(Field field, Object owner) {
        try {
            field.setAccessible(true);
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}
