/** The {@code topiccache} command. Its few public types are shared with the examples, and are not a stable API. */
@NullMarked
package dev.topiccache.cli;

import org.jspecify.annotations.NullMarked;
