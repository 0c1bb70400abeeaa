<?xml version="1.0"?>
<!-- labwc falls back on its own bindings, with a terminal and a menu, unless there is one of each kind. -->
<labwc_config>
  <keyboard>
    <!-- Focus does nothing here; binding these keeps them from Chromium, which would open a window or a tab. -->
    <keybind key="F1"><action name="Focus"/></keybind>
    <keybind key="F12"><action name="Focus"/></keybind>
    <keybind key="S-Escape"><action name="Focus"/></keybind>
    <keybind key="C-d"><action name="Focus"/></keybind>
    <keybind key="C-h"><action name="Focus"/></keybind>
    <keybind key="C-j"><action name="Focus"/></keybind>
    <keybind key="C-n"><action name="Focus"/></keybind>
    <keybind key="C-t"><action name="Focus"/></keybind>
    <keybind key="C-u"><action name="Focus"/></keybind>
    <keybind key="C-S-a"><action name="Focus"/></keybind>
    <keybind key="C-S-b"><action name="Focus"/></keybind>
    <keybind key="C-S-c"><action name="Focus"/></keybind>
    <keybind key="C-S-d"><action name="Focus"/></keybind>
    <keybind key="C-S-i"><action name="Focus"/></keybind>
    <keybind key="C-S-j"><action name="Focus"/></keybind>
    <keybind key="C-S-m"><action name="Focus"/></keybind>
    <keybind key="C-S-n"><action name="Focus"/></keybind>
    <keybind key="C-S-o"><action name="Focus"/></keybind>
    <keybind key="C-S-p"><action name="Focus"/></keybind>
    <keybind key="C-S-t"><action name="Focus"/></keybind>
    <keybind key="C-S-Delete"><action name="Focus"/></keybind>
  </keyboard>
  <mouse>
    <context name="Client">
      <mousebind button="Left" action="Press"><action name="Focus"/></mousebind>
    </context>
  </mouse>
</labwc_config>
