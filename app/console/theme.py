"""Colours and the style sheet. Hues are Okabe and Ito's, and none carries a meaning by itself."""

BACKGROUND = "#11151b"
PANEL = "#1a2029"
RAISED = "#2a3340"
GRID = "#232b36"
TEXT = "#e3e8ef"
MUTED = "#93a0b2"
DIM = "#5c6878"
BLUE = "#56b4e9"
ORANGE = "#f0a020"
RED = "#c8400a"
YELLOW = "#f0e442"
TRACES = ("#b4c2d4", "#7fb0d6")
GROUPS = (BLUE, ORANGE, "#2fcf9f", "#e08fbb", YELLOW, "#f07a45")

STYLE_SHEET = f"""
QWidget {{ color: {TEXT}; font-size: 12px; }}
QWidget#window {{ background: {BACKGROUND}; }}
QWidget#panel {{ background: {PANEL}; border-radius: 6px; }}
QLabel#muted {{ color: {MUTED}; }}
QLabel#heading {{ font-weight: bold; font-size: 13px; }}
QLabel#large {{ font-weight: bold; font-size: 18px; }}
QLabel#warning {{ color: {ORANGE}; font-weight: bold; }}
QLabel#idle, QLabel#live, QLabel#held {{ border-radius: 4px; padding: 6px; font-weight: bold; }}
QLabel#idle {{ background: {RAISED}; }}
QLabel#live {{ background: #007a59; color: white; }}
QLabel#held {{ background: {YELLOW}; color: black; }}
QLabel#alarm, QLabel#notice {{ border-radius: 6px; padding: 10px; font-weight: bold; }}
QLabel#alarm {{ background: {RED}; color: white; font-size: 18px; }}
QLabel#notice {{ background: {YELLOW}; color: black; font-size: 14px; }}
QPushButton {{ background: {RAISED}; border: none; border-radius: 4px; padding: 5px 10px; }}
QPushButton:hover {{ background: #3a4657; }}
QPushButton:checked {{ background: #2b6a93; }}
QPushButton:disabled {{ background: {GRID}; color: {DIM}; }}
QPushButton#primary:enabled {{ background: #0072b2; font-weight: bold; }}
QPushButton#danger {{ background: {RED}; font-weight: bold; }}
QPushButton#step {{ padding: 3px 0; font-size: 14px; }}
QLineEdit {{ background: {BACKGROUND}; border: 1px solid {RAISED}; padding: 4px; }}
QListWidget {{ background: transparent; border: none; font-size: 13px; }}
QListWidget::item {{ padding: 2px; }}
QListWidget::item:selected {{ background: {RAISED}; }}
QProgressBar {{ background: {RAISED}; border: none; border-radius: 3px; }}
QProgressBar::chunk {{ background: {BLUE}; border-radius: 3px; }}
QSplitter::handle {{ background: transparent; }}
QScrollBar {{ background: transparent; width: 8px; }}
QScrollBar::handle {{ background: {DIM}; border-radius: 4px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
"""
