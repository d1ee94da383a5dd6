/** Makes the same generated calls of the SPI on a SQL store and on a memory store, and compares what they give. */
@NullMarked
package dev.topiccache.testing.roles;

import org.jspecify.annotations.NullMarked;
