package dev.topiccache.cli;

import dev.topiccache.TopicCacheException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.sql.SQLException;
import picocli.CommandLine.PicocliException;

/** Words failures for the person at the terminal. */
public final class Failures {
    private Failures() {}

    /**
     * {@return whether the person at the terminal can mend a failure} Anything else is a bug.
     *
     * @param error the failure
     */
    public static boolean isMendable(Exception error) {
        return error instanceof TopicCacheException
                || error instanceof IllegalArgumentException
                || error instanceof IOException
                || error instanceof SQLException
                || error instanceof PicocliException;
    }

    /**
     * {@return a failure as one line, without the password of a URL that it quotes}
     *
     * @param error the failure
     */
    public static String line(Exception error) {
        String text = isMendable(error) ? String.valueOf(error.getMessage()) : error.toString();
        if (error instanceof NoSuchFileException) {
            text = "there is no file " + text;
        } else if (error instanceof AccessDeniedException) {
            text = "this user may not open " + text;
        } else if (error instanceof FileAlreadyExistsException) {
            text = "there is a file " + text + " already";
        }
        return text.replaceAll("(?i)(password=)[^&'\\s]*", "$1***")
                .replaceAll("(?i)('--password', ')[^']*", "$1***")
                .replaceAll("(://[^:/@\\s]*:)[^\\s]*@", "$1***@")
                // The stores word these for a programmer.
                .replaceAll(
                        ", and validate-only mode .*",
                        ". Check the store's name and schema, or run `topiccache migrate`")
                .replace(MySqlUrl.UNFLUSHED + "()", MySqlUrl.UNFLUSHED + "=true in the URL")
                .replaceAll(
                        "RSA public key is not available client side.*|Public Key Retrieval is not allowed.*",
                        "this login needs TLS or the server's key. Set sslMode in the URL, or on a network that you"
                                + " trust allowPublicKeyRetrieval=true")
                .replaceAll("schema\\((?:\"([^\"]*)\"|(…))\\)", "--schema $1$2")
                .replaceAll(
                        "which this node's key ring lacks|but this node has no key ring",
                        "which is not in --keys-file or TOPICCACHE_KEYS")
                .replaceAll("\\s*\\R\\s*", " ");
    }
}
