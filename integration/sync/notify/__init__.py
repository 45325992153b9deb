from integration.sync.notify.run import Notifications, check_notify, notify, send_test_messages

__all__ = ["Notifications", "check_notify", "notify", "send_test_messages"]
