package dev.topiccache.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection through a {@link FaultProxy}. Each direction has a thread that reads and stamps chunks and another that
 * writes them when they are due, so delays overlap and do not add up.
 */
final class ProxiedConnection {
    private static final int CHUNK_BYTES = 64 << 10;
    private static final int CHUNKS_IN_FLIGHT = 256;
    private static final int REMEMBERED_BYTES = 256 << 10;

    /** What all connections of a proxy share. */
    static final class Network {
        final AtomicLong roundTrips = new AtomicLong();
        final AtomicReference<@Nullable Trap> trap = new AtomicReference<>();
        volatile long latencyNanos;
    }

    record Trap(String text, CompletableFuture<Void> sprung) {}

    /** No bytes stand for the end of the stream. */
    private record Chunk(byte[] bytes, long dueNanos) {}

    private final Socket client;
    private final Socket server = new Socket();
    private final Network network;
    private final Consumer<ProxiedConnection> whenEnded;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final AtomicBoolean awaitsAnswer = new AtomicBoolean();
    private final AtomicInteger openDirections = new AtomicInteger(2);
    private final StringBuilder firstClientBytes = new StringBuilder();
    private String lastClientBytes = "";
    private boolean frozen;
    private volatile boolean clientIsOpen = true;
    private @Nullable Trap caughtIn;

    ProxiedConnection(Socket client, Network network, Consumer<ProxiedConnection> whenEnded) {
        this.client = client;
        this.network = network;
        this.whenEnded = whenEnded;
    }

    static Thread start(String job, Runnable work) {
        Thread thread = new Thread(work, "fault-proxy-" + job);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    void open(InetSocketAddress target) {
        try {
            server.connect(target, (int) Await.PATIENCE.toMillis());
            server.setTcpNoDelay(true);
            client.setTcpNoDelay(true);
        } catch (IOException e) {
            cut();
            return;
        }
        forward(client, server, this::inspectRequest, () -> {});
        forward(server, client, this::inspectAnswer, this::countRoundTrip);
        if (client.isClosed()) {
            cut(); // A cut that came meanwhile has missed some threads.
        }
    }

    boolean clientIsOpen() {
        return clientIsOpen;
    }

    synchronized boolean clientHasSent(String text) {
        return firstClientBytes.indexOf(asBytes(text)) >= 0;
    }

    synchronized void setFrozen(boolean frozen) {
        this.frozen = frozen;
        notifyAll();
    }

    void cut() {
        end(true);
    }

    private void end(boolean reset) {
        clientIsOpen = false;
        for (Socket socket : List.of(client, server)) {
            try (socket) {
                socket.setSoLinger(reset, 0);
            } catch (IOException alreadyClosed) {
                // There is nothing left to end.
            }
        }
        Trap unanswered = takeTrap();
        if (unanswered != null) {
            // There was no answer to drop, so the trap waits for another request.
            network.trap.compareAndSet(null, unanswered);
        }
        threads.forEach(Thread::interrupt);
        whenEnded.accept(this);
    }

    private void forward(Socket from, Socket to, Consumer<byte[]> afterRead, Runnable beforeWrite) {
        BlockingQueue<Chunk> wire = new ArrayBlockingQueue<>(CHUNKS_IN_FLIGHT);
        threads.add(start("read", () -> read(from, wire, afterRead)));
        threads.add(start("write", () -> write(wire, to, beforeWrite)));
    }

    private void read(Socket from, BlockingQueue<Chunk> wire, Consumer<byte[]> afterRead) {
        byte[] buffer = new byte[CHUNK_BYTES];
        try {
            byte[] bytes;
            do {
                bytes = Arrays.copyOf(buffer, readOrEnd(from, buffer));
                afterRead.accept(bytes);
                wire.put(new Chunk(bytes, System.nanoTime() + network.latencyNanos));
            } while (bytes.length > 0);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static int readOrEnd(Socket from, byte[] buffer) {
        try {
            return Math.max(0, from.getInputStream().read(buffer));
        } catch (IOException reset) {
            return 0;
        }
    }

    private void write(BlockingQueue<Chunk> wire, Socket to, Runnable beforeWrite) {
        try {
            while (true) {
                Chunk chunk = wire.take();
                TimeUnit.NANOSECONDS.sleep(chunk.dueNanos() - System.nanoTime());
                awaitThaw();
                if (chunk.bytes().length == 0) {
                    break;
                }
                beforeWrite.run();
                to.getOutputStream().write(chunk.bytes());
            }
            to.shutdownOutput();
            if (openDirections.decrementAndGet() == 0) {
                end(false);
            }
        } catch (IOException | InterruptedException e) {
            cut();
        }
    }

    private synchronized void awaitThaw() throws InterruptedException {
        while (frozen) {
            wait();
        }
    }

    private synchronized void inspectRequest(byte[] bytes) {
        if (bytes.length == 0) {
            clientIsOpen = false;
            return;
        }
        awaitsAnswer.set(true);
        int room = REMEMBERED_BYTES - firstClientBytes.length();
        firstClientBytes.append(new String(bytes, 0, Math.min(room, bytes.length), ISO_8859_1));
        Trap trap = network.trap.get();
        if (trap == null) {
            lastClientBytes = "";
            return;
        }
        // The text may be split between two reads.
        String wanted = asBytes(trap.text());
        String recent = lastClientBytes + new String(bytes, ISO_8859_1);
        lastClientBytes = recent.substring(Math.max(0, recent.length() - wanted.length()));
        if (recent.contains(wanted) && !client.isClosed() && network.trap.compareAndSet(trap, null)) {
            lastClientBytes = "";
            caughtIn = trap;
        }
    }

    private void inspectAnswer(byte[] bytes) {
        Trap trap = bytes.length > 0 ? takeTrap() : null;
        if (trap != null) {
            cut();
            trap.sprung().complete(null);
        }
    }

    private synchronized @Nullable Trap takeTrap() {
        Trap trap = caughtIn;
        caughtIn = null;
        return trap;
    }

    private void countRoundTrip() {
        if (awaitsAnswer.getAndSet(false)) {
            network.roundTrips.incrementAndGet();
        }
    }

    /** One character for each UTF-8 byte, so that bytes can be searched as text. */
    private static String asBytes(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }
}
