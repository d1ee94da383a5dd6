package dev.topiccache.testkit;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;

/**
 * A TCP proxy on loopback, in front of another loopback port, that adds latency and breaks connections. Thread-safe.
 *
 * <p>Text is looked for as UTF-8 in the client's bytes, so turn TLS off where a fault depends on it.
 */
public final class FaultProxy implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int BACKLOG = 256;

    private final ProxiedConnection.Network network = new ProxiedConnection.Network();
    private final Set<ProxiedConnection> connections = ConcurrentHashMap.newKeySet();
    private final ReentrantLock portLock = new ReentrantLock();
    private final int port;
    private volatile int targetPort;
    private Closeable portHolder;
    private boolean closed;

    private FaultProxy(int targetPort) throws IOException {
        this.targetPort = targetPort;
        ServerSocket listener = listen(0);
        port = listener.getLocalPort();
        portHolder = serve(listener);
    }

    /**
     * Starts a proxy on a free port.
     *
     * @param targetPort the server's port on loopback
     * @return the proxy
     */
    public static FaultProxy to(int targetPort) {
        try {
            return new FaultProxy(targetPort);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot listen on loopback", e);
        }
    }

    /** {@return the loopback port that clients connect to} */
    public int port() {
        return port;
    }

    /**
     * Delays bytes in each direction from now on. Bytes that are sent together arrive together, as on a long wire.
     *
     * @param oneWay half of what a round trip gains
     */
    public void latency(Duration oneWay) {
        network.latencyNanos = oneWay.toNanos();
    }

    /** {@return how often, over all connections, a client got bytes after it had sent some} */
    public long roundTrips() {
        return network.roundTrips.get();
    }

    /** {@return how many connections are open as their clients see it} */
    public int openConnections() {
        return (int)
                connections.stream().filter(ProxiedConnection::clientIsOpen).count();
    }

    /** Resets all connections. New ones work. */
    public void cut() {
        connections.forEach(ProxiedConnection::cut);
    }

    /** Refuses new connections, as a port does where nothing listens. Existing ones go on. */
    public void refuse() {
        replacePortHolder(() -> {
            // A socket that is bound but does not listen refuses, and keeps the port from being given away.
            Socket placeholder = new Socket();
            placeholder.setReuseAddress(true);
            placeholder.bind(new InetSocketAddress(LOOPBACK, port));
            return placeholder;
        });
    }

    /** Accepts new connections again. */
    public void accept() {
        replacePortHolder(() -> serve(listen(port)));
    }

    /** Makes existing connections pass nothing on, not even their end, until {@link #thaw}. New ones work. */
    public void freeze() {
        freezeEach(connection -> true);
    }

    /**
     * Freezes only the existing connections whose clients have sent some text, within their first 256 KiB.
     *
     * @param text such as {@code LISTEN}
     * @return how many connections that are
     */
    public int freezeContaining(String text) {
        return freezeEach(connection -> connection.clientIsOpen() && connection.clientHasSent(text));
    }

    /** Lets frozen connections go on, with the bytes that they held back. */
    public void thaw() {
        connections.forEach(connection -> connection.setFrozen(false));
    }

    /**
     * Loses one answer: the next request that holds some text reaches the server, and its connection is reset when the
     * server begins to answer. If the connection ends with no answer, the next such request is taken.
     *
     * @param text what to look for
     * @return completes when the answer has been dropped
     */
    public Future<Void> dropAnswerTo(String text) {
        ProxiedConnection.Trap trap = new ProxiedConnection.Trap(text, new CompletableFuture<>());
        network.trap.set(trap);
        return trap.sprung();
    }

    /**
     * Sends new connections to another server. Existing ones stay with theirs.
     *
     * @param newTargetPort its port on loopback
     */
    public void retarget(int newTargetPort) {
        targetPort = newTargetPort;
    }

    /** Frees the port and resets all connections. */
    @Override
    public void close() {
        portLock.lock();
        try {
            if (!closed) {
                replacePortHolder(() -> () -> {});
                closed = true;
            }
        } finally {
            portLock.unlock();
        }
        cut();
    }

    private int freezeEach(Predicate<ProxiedConnection> chosen) {
        int frozen = 0;
        for (ProxiedConnection connection : connections) {
            if (chosen.test(connection)) {
                connection.setFrozen(true);
                frozen++;
            }
        }
        return frozen;
    }

    private interface Binding {
        Closeable bind() throws IOException;
    }

    private void replacePortHolder(Binding next) {
        portLock.lock();
        try {
            if (closed) {
                throw new IllegalStateException("The proxy is closed");
            }
            portHolder.close();
            portHolder = next.bind();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot keep port " + port, e);
        } finally {
            portLock.unlock();
        }
    }

    private static ServerSocket listen(int port) throws IOException {
        ServerSocket listener = new ServerSocket();
        listener.setReuseAddress(true);
        listener.bind(new InetSocketAddress(LOOPBACK, port), BACKLOG);
        return listener;
    }

    private Closeable serve(ServerSocket listener) {
        Thread acceptor = ProxiedConnection.start("accept", () -> {
            try {
                while (true) {
                    ProxiedConnection connection =
                            new ProxiedConnection(listener.accept(), network, connections::remove);
                    connections.add(connection);
                    connection.open(new InetSocketAddress(LOOPBACK, targetPort));
                }
            } catch (IOException e) {
                if (!listener.isClosed()) {
                    throw new UncheckedIOException(e);
                }
            }
        });
        return () -> {
            listener.close();
            // The port is free only once the thread has left accept().
            Await.until("the proxy to stop listening", () -> !acceptor.isAlive());
        };
    }
}
