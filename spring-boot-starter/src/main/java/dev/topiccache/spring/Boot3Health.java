package dev.topiccache.spring;

import dev.topiccache.TopicCache;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Map;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/**
 * Registers the health indicator on Spring Boot 3. Its types lived in another package of the jar that this module is
 * compiled against, so they can be reached only by reflection.
 */
final class Boot3Health implements ImportBeanDefinitionRegistrar {
    static final String INDICATOR = "org.springframework.boot.actuate.health.HealthIndicator";

    private final BeanFactory beans;

    Boot3Health(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public void registerBeanDefinitions(AnnotationMetadata importing, BeanDefinitionRegistry registry) {
        if (!registry.containsBeanDefinition(ActuatorConfiguration.HEALTH_BEAN)) {
            registry.registerBeanDefinition(ActuatorConfiguration.HEALTH_BEAN, definition(type(INDICATOR)));
        }
    }

    private <T> RootBeanDefinition definition(Class<T> indicator) {
        return new RootBeanDefinition(indicator, () -> {
            TopicCache cache = beans.getBean(TopicCache.class);
            Listeners listeners = beans.getBeanProvider(Listeners.class).getIfAvailable();
            HealthReport.Sites sites =
                    beans.getBeanProvider(HealthReport.Sites.class).getIfAvailable();
            InvocationHandler calls = (self, method, arguments) -> switch (method.getName()) {
                case "health" -> health(HealthReport.of(cache, listeners, sites));
                case "equals" -> self == arguments[0];
                case "hashCode" -> System.identityHashCode(self);
                case "toString" -> ActuatorConfiguration.HEALTH_BEAN;
                default -> InvocationHandler.invokeDefault(self, method, arguments);
            };
            return indicator.cast(
                    Proxy.newProxyInstance(indicator.getClassLoader(), new Class<?>[] {indicator}, calls));
        });
    }

    private static Object health(HealthReport report) throws ReflectiveOperationException {
        Object builder = type("org.springframework.boot.actuate.health.Health")
                .getMethod("status", String.class)
                .invoke(null, report.status());
        builder.getClass().getMethod("withDetails", Map.class).invoke(builder, report.details());
        return builder.getClass().getMethod("build").invoke(builder);
    }

    private static Class<?> type(String name) {
        return ClassUtils.resolveClassName(name, Boot3Health.class.getClassLoader());
    }
}
