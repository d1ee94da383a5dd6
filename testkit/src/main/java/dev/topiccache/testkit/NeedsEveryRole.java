package dev.topiccache.testkit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks a test, or a whole part of the contract, that a store cannot pass without an optional role or its own version of
 * a default method. See {@link StoreContract#requiresEveryRole}.
 */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ExtendWith(OptionalRoles.class)
@interface NeedsEveryRole {}
