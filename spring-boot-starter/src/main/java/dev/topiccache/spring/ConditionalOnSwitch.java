package dev.topiccache.spring;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Holds unless a property is false, as Spring Boot binds it. Its own {@code ConditionalOnProperty} would take {@code off},
 * {@code no}, {@code 0} and a {@code false} with a space after it for true.
 */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Conditional(ConditionalOnSwitch.IsOn.class)
@interface ConditionalOnSwitch {
    /** The property's name. */
    String value();

    final class IsOn implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            String property =
                    metadata.getAnnotations().get(ConditionalOnSwitch.class).getString("value");
            return Binder.get(context.getEnvironment())
                    .bind(property, Boolean.class)
                    .orElse(true);
        }
    }
}
