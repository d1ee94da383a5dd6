package host;

import dev.topiccache.spring.TopicListener;
import dev.topiccache.spring.TopicTemplate;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** Has no web server, no DataSource and no Actuator, so the starter must do without their classes. */
@SpringBootApplication
public class Main {
    record Greeting(String text) {}

    private final CompletableFuture<Greeting> heard = new CompletableFuture<>();

    public static void main(String[] arguments) throws Exception {
        try (ConfigurableApplicationContext context = SpringApplication.run(Main.class, arguments)) {
            context.getBean(TopicTemplate.class).publish("greetings", new Greeting("hello"));
            Greeting greeting = context.getBean(Main.class).heard.get(30, TimeUnit.SECONDS);
            System.out.println("heard " + greeting.text());
        }
    }

    @TopicListener(consumer = "ears", topics = "greetings")
    void hear(Greeting greeting) {
        heard.complete(greeting);
    }
}
