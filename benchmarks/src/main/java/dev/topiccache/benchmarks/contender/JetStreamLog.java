package dev.topiccache.benchmarks.contender;

import io.nats.client.Connection;
import io.nats.client.Dispatcher;
import io.nats.client.JetStream;
import io.nats.client.JetStreamApiException;
import io.nats.client.JetStreamManagement;
import io.nats.client.JetStreamOptions;
import io.nats.client.JetStreamReader;
import io.nats.client.JetStreamSubscription;
import io.nats.client.Message;
import io.nats.client.PullSubscribeOptions;
import io.nats.client.Subscription;
import io.nats.client.api.AckPolicy;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.DeliverPolicy;
import io.nats.client.api.MessageInfo;
import io.nats.client.api.Republish;
import io.nats.client.api.StorageType;
import io.nats.client.api.StreamConfiguration;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One JetStream stream in file storage, with a subject for each topic. */
public final class JetStreamLog implements Broker, Broadcast, AutoCloseable {
    private static final Workload WORKLOAD = Workload.STANDARD;
    private static final int WINDOW = 20_000;
    private static final int PREFETCH = 10_000;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final NatsServer server;
    private final String stream;
    private final Connection connection;
    private final JetStream jetStream;
    private final JetStreamManagement management;
    private long size;

    /** Only a stream that {@code republishes} can be subscribed to. */
    JetStreamLog(NatsServer server, String stream, boolean republishes)
            throws IOException, InterruptedException, JetStreamApiException {
        JetStreamOptions options =
                JetStreamOptions.builder().requestTimeout(PATIENCE).build();
        this.server = server;
        this.stream = stream;
        this.connection = server.connect();
        this.jetStream = connection.jetStream(options);
        this.management = connection.jetStreamManagement(options);
        StreamConfiguration.Builder configuration = StreamConfiguration.builder()
                .name(stream)
                .subjects(stream + ".>")
                .storageType(StorageType.File)
                .allowDirect(true);
        if (republishes) {
            configuration.republish(Republish.builder()
                    .source(stream + ".>")
                    .destination("live.>")
                    .build());
        }
        management.addStream(configuration.build());
    }

    @Override
    public String name() {
        return server.flushes() ? "JetStream sync always" : "JetStream";
    }

    @Override
    public long size() {
        return size;
    }

    private String subject(long number) {
        return stream + "." + WORKLOAD.topic(number);
    }

    @Override
    public void publish(int count) throws Exception {
        Work.pipelined(
                size, count, WINDOW, number -> jetStream.publishAsync(subject(number), Workload.payload(number)));
        size += count;
    }

    @Override
    public void publishOne() throws IOException, JetStreamApiException {
        jetStream.publish(subject(size), Workload.payload(size));
        size++;
    }

    @Override
    public void settle() throws IOException, JetStreamApiException {
        long stored = management.getStreamInfo(stream).getStreamState().getMsgCount();
        Arrivals.checkCount("messages in JetStream", stored, size);
    }

    @Override
    public void replay(int count) throws Exception {
        Arrivals arrivals = new Arrivals(0, 1, count);
        JetStreamSubscription subscription = pull(ephemeral().build());
        try {
            JetStreamReader reader = subscription.reader(PREFETCH, PREFETCH / 2);
            while (arrivals.missing() > 0) {
                accept(reader.nextMessage(PATIENCE), arrivals);
            }
        } finally {
            subscription.unsubscribe();
            management.deleteConsumer(stream, subscription.getConsumerName());
        }
    }

    private JetStreamSubscription pull(ConsumerConfiguration consumer) throws IOException, JetStreamApiException {
        return jetStream.subscribe(
                null,
                PullSubscribeOptions.builder().stream(stream)
                        .configuration(consumer)
                        .build());
    }

    /** The cheapest kind of consumer: its state is in memory, and nothing is acknowledged. */
    private static ConsumerConfiguration.Builder ephemeral() {
        return ConsumerConfiguration.builder().ackPolicy(AckPolicy.None).memStorage(true);
    }

    /** One request creates the consumer, which then pushes. Deleting it is not waited for. */
    @Override
    public Client resuming(long firstMissed) {
        return () -> {
            Arrivals arrivals = new Arrivals(firstMissed, WORKLOAD.topics(), MISSED);
            Subscription inbox = connection.subscribe(connection.createInbox());
            String consumer = management
                    .addOrUpdateConsumer(
                            stream,
                            ephemeral()
                                    .deliverSubject(inbox.getSubject())
                                    .filterSubject(subject(firstMissed))
                                    .deliverPolicy(DeliverPolicy.ByStartSequence)
                                    .startSequence(firstMissed + 1)
                                    .build())
                    .getName();
            while (arrivals.missing() > 0) {
                accept(inbox.nextMessage(PATIENCE), arrivals);
            }
            inbox.unsubscribe();
            connection.publish(
                    "$JS.API.CONSUMER.DELETE." + stream + "." + consumer, connection.createInbox(), new byte[0]);
        };
    }

    /** A client that has no consumer, and asks for each next message of its subject in turn. */
    public Client gettingDirectly(long firstMissed) {
        return () -> {
            Arrivals arrivals = new Arrivals(firstMissed, WORKLOAD.topics(), MISSED);
            long from = firstMissed + 1;
            while (arrivals.missing() > 0) {
                MessageInfo message = management.getNextMessage(stream, from, subject(firstMissed));
                arrivals.accept(message.getData());
                from = message.getSeq() + 1;
            }
        };
    }

    /** Acknowledges the last message of each fetch, which covers those before it. That suits one worker only. */
    @Override
    public double consume(int count) throws Exception {
        return consume(count, AckPolicy.All, FETCH);
    }

    /** Acknowledges every message, as workers that share a consumer must. */
    public double consumeSingly(int count) throws Exception {
        return consume(count, AckPolicy.Explicit, 1);
    }

    /** Fetches ahead, and sends acknowledgements without waiting. The clock stops when the server has them all. */
    private double consume(int count, AckPolicy policy, int perAcknowledgement) throws Exception {
        Arrivals arrivals = new Arrivals(0, 1, count);
        ConsumerConfiguration configuration = durable(policy).build();
        JetStreamSubscription subscription = pull(configuration);
        try {
            double seconds = Work.seconds(() -> {
                int requested = 0;
                while (arrivals.missing() > 0) {
                    while (requested < count && requested - (count - arrivals.missing()) <= PREFETCH) {
                        int batch = Math.min(FETCH, count - requested);
                        subscription.pull(batch);
                        requested += batch;
                    }
                    Message message = accept(subscription.nextMessage(PATIENCE), arrivals);
                    if (arrivals.missing() == 0) {
                        message.ackSync(PATIENCE);
                    } else if (arrivals.missing() % perAcknowledgement == 0) {
                        message.ack();
                    }
                }
            });
            long acknowledged = subscription.getConsumerInfo().getAckFloor().getStreamSequence();
            Arrivals.checkCount("acknowledgements in JetStream", acknowledged, count);
            return seconds;
        } finally {
            subscription.unsubscribe();
            management.deleteConsumer(stream, "worker");
        }
    }

    private static ConsumerConfiguration.Builder durable(AckPolicy policy) {
        return ConsumerConfiguration.builder()
                .durable("worker")
                .ackPolicy(policy)
                .ackWait(Duration.ofMinutes(5))
                .maxAckPending(MAX_UNACKNOWLEDGED);
    }

    /** Four workers on two connections share the newest messages. Each fetches ahead, and acknowledges singly. */
    public double share(int count) throws Exception {
        Handled handled = new Handled(size - count, count);
        management.addOrUpdateConsumer(
                stream,
                durable(AckPolicy.Explicit)
                        .deliverPolicy(DeliverPolicy.ByStartSequence)
                        .startSequence(size - count + 1)
                        .build());
        try (Connection here = server.connect();
                Connection there = server.connect();
                Crew crew = new Crew()) {
            List<JetStreamSubscription> workers = new ArrayList<>();
            for (int i = 0; i < WORKERS; i++) {
                workers.add((i % 2 == 0 ? here : there)
                        .jetStream()
                        .subscribe(null, PullSubscribeOptions.bind(stream, "worker")));
            }
            return Work.seconds(() -> {
                for (JetStreamSubscription worker : workers) {
                    JetStreamReader reader = worker.reader(PREFETCH / WORKERS, PREFETCH / WORKERS / 2);
                    crew.add(() -> {
                        Message message = reader.nextMessage(Duration.ofMillis(100));
                        if (message != null) {
                            handled.accept(message.getData());
                            message.ack();
                        }
                    });
                }
                handled.await(() -> management.getConsumerInfo(stream, "worker").getNumAckPending() == 0);
            });
        } finally {
            management.deleteConsumer(stream, "worker");
        }
    }

    private static Message accept(@Nullable Message message, Arrivals arrivals) {
        if (message == null) {
            throw new IllegalStateException("JetStream fell silent, with " + arrivals.missing() + " messages to go");
        }
        arrivals.accept(message.getData());
        return message;
    }

    /** Plain subscriptions to what the stream republishes, which cost the server far less than a consumer each. */
    @Override
    public AutoCloseable subscribe(Audience audience) throws Exception {
        Connection second = server.connect();
        Dispatcher dispatcher = second.createDispatcher();
        dispatcher.setPendingLimits(0, 0);
        audience.forEach(
                (topic, member) -> dispatcher.subscribe("live." + topic, message -> member.accept(message.getData())));
        second.flush(PATIENCE);
        return second;
    }

    @Override
    public void close() throws InterruptedException {
        connection.close();
    }
}
